#include "cli/commands.hpp"

#include <unistd.h>

#include "cli/console.hpp"
#include "model/verdict.hpp"
#include "supervisor/process.hpp"
#include "supervisor/worker.hpp"

namespace gpuvet::cli {
namespace {

template <output::ExitStyle Style>
void exit_unknown(int /*signal*/) {
  write_all(STDOUT_FILENO, Style == output::ExitStyle::nagios ? "GPUVET UNKNOWN: stopped by a signal\n"
                                                              : "UNKNOWN: stopped by a signal\n");
  ::_exit(output::unknown_exit_code(Style));
}

// Outside a run, a signal that would end the process gives that system's unknown.
void answer_signals_as(output::ExitStyle style) {
  using output::ExitStyle;
  handle_ending_signals(style == ExitStyle::nagios ? exit_unknown<ExitStyle::nagios>
                                                   : exit_unknown<ExitStyle::npd>);
}

int refuse(const char* cause, int status, std::optional<output::ExitStyle> style) {
  // In full on standard error too, since the status line may be cut short.
  print_error(cause);
  if (!style) return status;
  hold_signals();
  print(output::unknown_line(*style, cause));
  return output::unknown_exit_code(*style);
}

}  // namespace

bool wants_json(const Options& options) {
  const std::string format = options.format.value_or("text");
  if (format != "text" && format != "json") throw UsageError("--format " + format + ": use text or json");
  return format == "json";
}

int main(const std::vector<std::string>& command_line) {
  static const std::map<std::string, int (*)(const Options&)> commands{
      {"run", run_command},         {"burn", run_command},      {"bench", run_command},
      {"devices", devices_command}, {"checks", checks_command}, {"doctor", doctor_command},
      {"report", report_command}};
  prepare_process();
  std::optional<output::ExitStyle> style;
  try {
    if (command_line.size() == 2 && command_line[1] == worker_argument) run_worker();
    style = find_exit_style(command_line);
    if (style) answer_signals_as(*style);
    const Options options = parse_options(command_line);
    if (options.reply) return print(*options.reply) ? 0 : exit_inconclusive;
    if (options.command == "fleet") {
      const bool merges = !options.fleet_merge.paths.empty();
      return merges ? fleet_merge_command(options.fleet_merge) : fleet_run_command(options.fleet_run);
    }
    return commands.at(options.command)(options);
  } catch (const UsageError& error) {
    return refuse(error.what(), exit_usage, style);
  } catch (const std::exception& error) {
    return refuse(error.what(), exit_inconclusive, style);
  }
}

}  // namespace gpuvet::cli
