// gpuvet run, burn and bench, which differ only in their plans.
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/delivery.hpp"

namespace gpuvet::cli {

int run_command(const Options& options) {
  const RunRequest request = make_request(options);
  // The last tenth of a second is kept for the verdict and the exit.
  Delivery delivery(options, request.deadline
                                 ? std::optional(request.began + *request.deadline - Seconds(0.1))
                                 : std::nullopt);
  output::Progress progress = console_progress();
  return delivery.deliver(supervise(request, [&](const Event& event, const Report& so_far) {
    delivery.follow(event, so_far);
    if (!options.quiet && !options.exit_style) progress.show(event, so_far);
  }));
}

}  // namespace gpuvet::cli
