#include "analysis/cause.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/lists.hpp"
#include "os/kernel_log.hpp"

namespace gpuvet {

Nature nature_of(std::string_view code) {
  const Cause* const* found = find_by(cause::all, &Cause::code, code);
  return found != nullptr ? (*found)->nature : Nature{};
}

Finding make_finding(const Cause& cause, std::string message, std::string subject) {
  return {.code = std::string(cause.code),
          .severity = cause.severity,
          .message = std::move(message),
          .next_step = fmt::format(fmt::runtime(cause.next_step), fmt::arg("log", os::log_name)),
          .action = cause.action,
          .subject = std::move(subject),
          .driver_failure = cause.nature.driver_failure};
}

}  // namespace gpuvet
