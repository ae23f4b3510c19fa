#include "cli/fleet.hpp"

#include <fmt/format.h>

#include <thread>

#include "cli/add_option.hpp"
#include "cli/commands.hpp"
#include "fleet/reports/commands.hpp"
#include "os/system.hpp"

namespace gpuvet::cli {
namespace {

// Enough to drain hundreds of nodes that fail at once.
constexpr Seconds longest_hold{300};

Seconds parse_fleet_time(const std::string& text) {
  const Seconds time = parse_time(text);
  if (time < Seconds(1)) throw UsageError("it must be at least 1s");
  return time;
}

std::size_t parse_concurrency(const std::string& text) {
  const std::uint64_t count = parse_count(text);
  if (count < 1 || count > 400) throw UsageError("it must be from 1 to 400");  // two open files each
  return count;
}

std::string parse_node_path(const std::string& text) {
  if (!text.starts_with('/')) throw UsageError("give a path from /, since it is used on the nodes");
  return text;
}

// Several times what a healthy node needs.
Seconds default_node_timeout(const RunRequest& request) {
  if (request.deadline) return *request.deadline + Seconds(60);
  const Plan& plan = request.plan;
  Seconds pass(plan.level == Level::quick ? 300 : plan.level == Level::standard ? 1800 : 4 * 3600);
  for (const Step& step : plan.steps) {
    // Such as the length of a burn.
    for (const auto& setting : step.settings) {
      if (const Seconds* time = std::get_if<Seconds>(&setting.second)) pass += *time * 2;
    }
  }
  return plan.duration ? *plan.duration * 1.2 + pass : pass * static_cast<double>(plan.passes.value_or(1));
}

std::vector<std::string> node_command_line(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "gpuvet");
  return arguments;
}

Options check_node_arguments(const FleetRunOptions& options) {
  for (const std::string& word : options.arguments) {
    const std::string name = word.substr(0, word.find('='));
    if (name == "--inject" && options.drain) {
      throw UsageError("--drain with --inject would drain healthy nodes; drop one of them");
    }
    if (name == "--inject" && options.resume) {
      throw UsageError(
          "--resume with --inject: a rehearsal cannot put a node back in service; drop one of them");
    }
    if (name == "--format" || name == "--report" || name == "--exit-style") {
      throw UsageError(name + " cannot follow --: each node's report comes back as JSON, into --output");
    }
    if (word == ":") throw UsageError("a lone : cannot follow --, since srun takes it for a second job");
  }
  Options node = parse_options(node_command_line(options.arguments));
  if (node.reply || !any_glob_matches({"run", "bench", "burn", "status"}, node.command)) {
    throw UsageError("what follows -- must be a test, as in: -- --level standard");
  }
  if (options.resume && node.command == "status") {
    throw UsageError("--resume with status: only a test can put a node back in service");
  }
  return node;
}

fleet::Launch make_launch(const FleetRunOptions& options, const RunRequest& request) {
  fleet::Launch launch{.arguments = options.arguments,
                       .srun_options = options.srun_options,
                       .program = os::own_program().string(),
                       .copy_folder = "/tmp",
                       .holds_failed_node = options.drain,
                       .timeout = default_node_timeout(request)};
  const auto take = [](const char* option, const Text& text, auto parse, auto& target) {
    if (text) target = parse_option(option, *text, parse);
  };
  take("--concurrency", options.concurrency, parse_concurrency, launch.concurrency);
  take("--start-timeout", options.start_timeout, parse_fleet_time, launch.start_timeout);
  take("--timeout", options.timeout, parse_fleet_time, launch.timeout);
  take("--copy-to", options.copy_to, parse_node_path, launch.copy_folder);
  take("--program", options.program, parse_node_path, launch.program);
  if (options.program && options.copy_to) throw UsageError("--program copies nothing; drop it or --copy-to");
  if (options.program) launch.copy_folder.reset();
  for (const std::string& option : options.srun_options) {
    if (!option.starts_with("--") || option == "--") {
      throw UsageError("--srun " + option + ": give one long option, as in --srun=--account=ops");
    }
  }
  if (launch.timeout <= request.deadline.value_or(request.plan.duration.value_or(Seconds(0)))) {
    throw UsageError("--timeout " + options.timeout.value_or("") +
                     ": the test on each node may take longer than that");
  }
  launch.arguments.insert(launch.arguments.end(), {"--format", "json", "--quiet"});
  if (!request.deadline) {
    // So that a node that is merely slow still sends what it has found.
    const Seconds deadline = launch.timeout - std::min(launch.timeout / 10, Seconds(60));
    launch.arguments.insert(launch.arguments.end(), {"--deadline", fmt::format("{:.0f}", deadline.count())});
  }
  return launch;
}

int run_on_node(const FleetRunOptions& options) {
  const std::vector<std::string> how = split(options.on_node.value_or(""), ',');
  if (contains(how, "copy")) {
    // Slurm leaves what it broadcasts. Workers can be started from a program that has lost its name.
    const std::filesystem::path copy = os::own_program();
    std::error_code ignored;
    if (glob_matches("gpuvet-????????????????", copy.filename().string()))
      std::filesystem::remove(copy, ignored);
  }
  os::write_error(fleet::started_line);
  const int status = cli::main(node_command_line(options.arguments));
  if (status == exit_status(Verdict::fail) && contains(how, "hold")) {
    os::write_error(fleet::holding_line);
    std::this_thread::sleep_for(longest_hold);
  }
  return status;
}

}  // namespace

void define_fleet_run(CLI::App& fleet, FleetRunOptions& options) {
  CLI::App& run = *fleet.add_subcommand("run", "Test many nodes through Slurm, and gather their reports");
  run.add_option("--nodes", options.nodes, "A Slurm host list, such as gpu[01-16]")->type_name("LIST");
  run.add_option("--partition", options.partition,
                 "Every node of this partition; with --nodes, where to submit")
      ->type_name("NAME");
  run.add_option("--output", options.output, "The folder that gets NODE.json for each node")
      ->type_name("DIR");
  add_text(run, "--concurrency", "N", options.concurrency, "At most this many jobs at once (32)");
  add_text(run, "--start-timeout", "TIME", options.start_timeout,
           "Give up on a job that has not started by then (2m)");
  add_text(run, "--timeout", "TIME", options.timeout,
           "Give up on a node this long after it started (set by the level)");
  run.add_flag("--drain", options.drain, "Drain each node that fails, with the finding as the reason");
  run.add_flag("--resume", options.resume, "Test the nodes that gpuvet drained, and resume those that pass");
  add_text(run, "--copy-to", "DIR", options.copy_to, "Where this program is copied on each node (/tmp)");
  add_text(run, "--program", "PATH", options.program,
           "Run the gpuvet that the nodes have there, and copy nothing");
  run.add_option("--srun", options.srun_options, "Pass an option to srun, as in --srun=--account=ops")
      ->type_name("OPTION")
      ->allow_extra_args(false);
  run.add_flag("-q,--quiet", options.quiet, "Show no progress");
  add_text(run, "--on-node", "HOW", options.on_node, "")->group("");
  run.add_option("ARGUMENTS", options.arguments, "After --, for gpuvet on each node")->type_name("");
}

void define_fleet_merge(CLI::App& fleet, fleet::MergeOptions& options) {
  CLI::App& merge = *fleet.add_subcommand("merge", "Many reports as one table, worst first");
  merge.footer(
      "Exit status: 1 a failure, else 3 anything inconclusive, missing or unreadable, else 0; 2 bad usage.");
  merge.add_option("FILES", options.paths, "Reports in JSON, logs, or folders of them")
      ->type_name("")
      ->required();
  add_list(merge, "--expect-hosts", "LIST", options.expect_hosts,
           "Hosts that must have a report: gpu[01-16],login1 or @FILE");
  add_text(merge, "--baseline", "FILE", options.baseline,
           "Hold the cards against an earlier overview in JSON, report or folder");
  add_sink_options(merge, options, fleet::overview_formats, "List every card, however many passed");
}

int fleet_run_command(const FleetRunOptions& options) {
  os::require_linux("gpuvet fleet run");
  if (options.on_node) return run_on_node(options);
  if (options.nodes.empty() && options.partition.empty()) {
    throw UsageError("name the nodes with --nodes LIST or --partition NAME");
  }
  if (options.output.empty()) throw UsageError("name a folder for the reports with --output DIR");
  const Options on_node = check_node_arguments(options);
  const bool chooses_devices = std::ranges::any_of(on_node.run_options, [](const GivenOption& given) {
    return given.name == "device" || given.name == "expect-devices";
  });
  fleet::RunSettings settings = options;
  for (const std::optional<std::string>& file : {on_node.baseline, on_node.sinks.log}) {
    if (file) settings.files_in_use.push_back(*file);
  }
  return fleet::run_on_nodes(settings, make_launch(options, make_request(on_node)), !chooses_devices);
}

}  // namespace gpuvet::cli
