#include "cli/commands.hpp"

#include <fmt/format.h>

#include "checks/catalog.hpp"
#include "checks/selections.hpp"
#include "fleet/slurm/drain_reason.hpp"
#include "os/desktop.hpp"
#include "os/system.hpp"
#include "output/sinks/console.hpp"
#include "serialize/saved.hpp"
#include "supervisor/worker.hpp"

namespace gpuvet::cli {
namespace {

template <output::ExitStyle Style>
void exit_unknown(int /*signal*/) {
  os::write_output(Style == output::ExitStyle::nagios ? "GPUVET UNKNOWN: stopped by a signal\n"
                                                      : "UNKNOWN: stopped by a signal\n");
  os::exit_now(output::unknown_exit_code(Style));
}

// Outside a run, a signal that would end the process gives that system's unknown.
void answer_signals_as(output::ExitStyle style) {
  using output::ExitStyle;
  os::handle_ending_signals(style == ExitStyle::nagios ? exit_unknown<ExitStyle::nagios>
                                                       : exit_unknown<ExitStyle::npd>);
}

int refuse(const char* cause, int status, std::optional<output::ExitStyle> style) {
  // In full on standard error too, since the status line may be cut short.
  output::print_error(cause);
  if (!style) return status;
  os::hold_signals();
  output::print(output::unknown_line(*style, cause));
  return output::unknown_exit_code(*style);
}

}  // namespace

RunRequest make_request(const Options& options) {
  Choices choices =
      options.command == "burn" ? burn_choices(options) : Choices{.benchmarks = options.command == "bench"};
  if (options.command == "watch") choices.only.assign(watch_checks.begin(), watch_checks.end());
  RunRequest request{resolve_options(options.run_options, choices), options.command_line, options.began};
  request.plan.reproducers = options.sinks.reproducers.has_value();
  if (options.command == "status") {
    request.plan.records_only = true;
    request.plan.steps.clear();
    request.plan.peer_steps.clear();
  }
  return request;
}

std::vector<std::string> files_read(const Options& options) {
  std::vector<std::string> files;
  if (options.saved_run) files.push_back(*options.saved_run);
  if (options.baseline) files.push_back(*options.baseline);
  return files;
}

int exit_status_for(const Report& report, const Options& options) {
  if (options.sinks.exit_style) return output::styled_exit_code(*options.sinks.exit_style, report);
  // The signal in a saved report stopped that run, and not this process.
  return exit_status(report.verdict, options.saved_run ? std::nullopt : report.signal);
}

bool wants_json(const Options& options) {
  const std::string format = to_lower(options.sinks.format.value_or("text"));
  if (format != "text" && format != "json")
    throw UsageError("--format " + *options.sinks.format + ": use text or json");
  return format == "json";
}

namespace {

// Those that stand before `fleet run` are for the nodes.
FleetRunOptions with_run_options(const Options& options) {
  std::vector<std::string> words = transformed(options.run_options, [](const GivenOption& given) {
    const auto& [name, text] = given;
    return fmt::format("--{}={}", name, text);
  });
  if (options.baseline) words.push_back("--baseline=" + *options.baseline);
  FleetRunOptions run = options.fleet_run;
  run.arguments.insert(run.arguments.begin(), words.begin(), words.end());
  return run;
}

int obey(const std::vector<std::string>& command_line) {
  static const std::map<std::string, int (*)(const Options&)> commands{
      {"run", run_command},
      {"burn", run_command},
      {"bench", run_command},
      {"status", run_command},
      {"devices", devices_command},
      {"checks", checks_command},
      {"doctor", doctor_command},
      {"report", report_command},
      {"watch", watch_command},
      {"history", [](const Options& options) {
         return fleet::show_history(options.history, make_request(options).plan.policy);
       }}};
  os::prepare_process();
  std::optional<output::ExitStyle> style;
  try {
    if (command_line.size() == 2 && command_line[1] == os::worker_argument) run_worker();
    if (command_line.size() > 2 && command_line[1] == "--complete")
      return output::print(completions(std::span(command_line).subspan(2))) ? exit_pass : exit_inconclusive;
    if (command_line.size() == 3 && command_line[1] == "--drain-reason") {  // for deploy/slurm/run.sh
      const Report report = read_saved_run(command_line[2], std::nullopt, traits_of);
      return output::print(fleet::drain_reason(report).value_or("")) ? exit_pass : exit_inconclusive;
    }
    if (command_line.size() > 2 && command_line[1] == "--judge-torch") {
      std::vector<std::string> words = command_line;
      words[1] = "report";
      return judge_torch_command(parse_options(words));
    }
    style = find_exit_style(command_line);
    if (style) answer_signals_as(*style);
    const Options options = parse_options(command_line);
    if (options.reply) return output::print(*options.reply) ? exit_pass : exit_inconclusive;
    const RunRequest request = make_request(options);  // so that no command passes over a bad option
    if (options.command == "fleet") {
      const bool merges = !options.fleet_merge.paths.empty();
      return merges ? fleet::merge_reports(options.fleet_merge, request.plan.policy)
                    : fleet_run_command(with_run_options(options));
    }
    return commands.at(options.command)(options);
  } catch (const Interrupted& interrupted) {
    return exit_for_signal(interrupted.signal);
  } catch (const UsageError& error) {
    return refuse(error.what(), exit_usage, style);
  } catch (const std::bad_alloc&) {
    return refuse("there is not enough memory; raise the limit (ulimit -v), or give it less to do",
                  exit_inconclusive, style);
  } catch (const std::exception& error) {
    return refuse(error.what(), exit_inconclusive, style);
  }
}

}  // namespace

int main(const std::vector<std::string>& command_line) {
  const auto folder = command_line.size() == 1 ? os::folder_for_double_click() : std::nullopt;
  if (!folder) return obey(command_line);
  const std::filesystem::path page = *folder / ("gpuvet-" + os::local_time("%Y-%m-%d-%H%M%S") + ".html");
  const int status = obey({command_line.front(), "--report", page.string()});
  std::error_code ignored;
  if (std::filesystem::exists(page, ignored)) output::print("\nThe report is in " + page.string() + "\n");
  output::print("For longer tests, run gpuvet --help in a terminal. Press Enter to close.\n");
  os::await_enter();
  return status;
}

}  // namespace gpuvet::cli
