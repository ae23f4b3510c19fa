#include "cli/commands.hpp"

#include "cli/console.hpp"
#include "model/verdict.hpp"
#include "supervisor/process.hpp"
#include "supervisor/worker.hpp"

namespace gpuvet::cli {

bool wants_json(const Options& options) {
  const std::string format = options.format.value_or("text");
  if (format != "text" && format != "json") throw UsageError("--format " + format + ": use text or json");
  return format == "json";
}

int main(const std::vector<std::string>& command_line) {
  static const std::map<std::string, int (*)(const Options&)> commands{
      {"run", run_command},         {"burn", run_command},      {"bench", run_command},
      {"devices", devices_command}, {"checks", checks_command}, {"doctor", doctor_command}};
  prepare_process();
  try {
    if (command_line.size() == 2 && command_line[1] == worker_argument) run_worker();
    const Options options = parse_options(command_line);
    if (options.reply) return print(*options.reply) ? 0 : exit_inconclusive;
    return commands.at(options.command)(options);
  } catch (const UsageError& error) {
    print_error(error.what());
    return exit_usage;
  } catch (const std::exception& error) {
    print_error(error.what());
    return exit_inconclusive;
  }
}

}  // namespace gpuvet::cli
