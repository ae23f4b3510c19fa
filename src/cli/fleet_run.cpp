#include "cli/fleet_run.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/report_file.hpp"
#include "fleet/launch.hpp"
#include "model/folders.hpp"
#include "model/names.hpp"
#include "model/text.hpp"
#include "model/verdict.hpp"
#include "output/table.hpp"
#include "output/wording.hpp"
#include "supervisor/process.hpp"

namespace gpuvet::cli {
namespace {

using fleet::MissingNode;

int present(const std::vector<Report>& reports, const std::vector<MissingNode>& missing) {
  Verdict worst = missing.empty() ? Verdict::pass : Verdict::inconclusive;
  std::vector<output::Row> rows;
  rows.reserve(reports.size() + missing.size());
  for (const Report& report : reports) {
    worst = std::max(worst, report.verdict);
    rows.push_back(
        {report.host.name, std::string(name_of(report.verdict)), output::describe_verdict(report)});
  }
  for (const MissingNode& node : missing) rows.push_back({node.name, "missing", node.reason});
  std::sort(rows.begin(), rows.end());
  const bool printed = print(output::format_table(rows, "lll"));
  if (worst == Verdict::fail) return 1;
  return worst == Verdict::pass && printed ? 0 : exit_inconclusive;
}

std::vector<std::string> node_command_line(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "gpuvet");
  return arguments;
}

int run_on_node(const FleetRunOptions& options) {
  if (options.on_node == "copy") {
    // Slurm leaves what it broadcasts. Workers start from /proc/self/exe, which outlives the name.
    const std::filesystem::path copy = std::filesystem::read_symlink("/proc/self/exe");
    if (glob_matches("gpuvet-????????????????", copy.filename().string())) ::unlink(copy.c_str());
  }
  write_all(STDERR_FILENO, fleet::started_line);
  return cli::main(node_command_line(options.arguments));
}

// Throws the UsageError that every node would.
Options check_node_arguments(const FleetRunOptions& options) {
  for (const std::string& word : options.arguments) {
    const std::string name = word.substr(0, word.find('='));
    if (name == "--inject" && options.drain) {
      throw UsageError("--drain with --inject would drain healthy nodes; drop one of them");
    }
    if (name == "--format" || name == "--report" || name == "--exit-style") {
      throw UsageError(name + " cannot follow --: each node's report comes back as JSON, into --output");
    }
    if (word == ":") throw UsageError("a lone : cannot follow --, since srun takes it for a second job");
  }
  Options node = parse_options(node_command_line(options.arguments));
  if (node.reply || !any_glob_matches({"run", "bench", "burn"}, node.command)) {
    throw UsageError("what follows -- must be a test, as in: -- --level standard");
  }
  return node;
}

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

fleet::Launch make_launch(const FleetRunOptions& options, const RunRequest& request) {
  fleet::Launch launch{.arguments = options.arguments,
                       .srun_options = options.srun_options,
                       .program = std::filesystem::read_symlink("/proc/self/exe").string(),
                       .copy_folder = "/tmp",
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

std::string node_report_path(const std::string& folder, const std::string& node) {
  return (std::filesystem::path(folder) / (node + ".json")).string();
}

// Whoever may write in it could change the reports before they are merged.
Descriptor open_report_folder(const std::string& folder) {
  Descriptor opened;
  try {
    opened = open_folder(folder, 0755);
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  struct stat facts {};
  if (::fstat(opened.get(), &facts) != 0 || !is_trusted(facts.st_uid) || (facts.st_mode & S_IWOTH) != 0)
    throw UsageError("it is another user's, or anyone may write in it; name a new folder");
  return opened;
}

// An earlier report must not speak for a node that gives none this time.
void prepare_report_folder(const std::string& folder, const std::vector<fleet::SlurmNode>& nodes) {
  const Descriptor opened = open_report_folder(folder);
  const ReportFile trial(node_report_path(folder, nodes.front().name));
  for (const fleet::SlurmNode& node : nodes) {
    const std::string name = node_report_path("", node.name);
    if (::renameat(opened.get(), name.c_str(), opened.get(), (name + ".old").c_str()) != 0 &&
        errno != ENOENT) {
      throw UsageError(fmt::format("cannot set {} aside: {}", name, std::strerror(errno)));
    }
  }
}

void save_node_report(const std::string& folder, Report& report) {
  const std::string path = node_report_path(folder, report.host.name);
  try {
    ReportFile(path).write(report);
  } catch (const std::runtime_error& error) {
    const std::string message = fmt::format("{} could not be written: {}.", path, error.what());
    print_error(message);
    amend(report, make_finding(cause::report_not_written, message));
  }
}

// Returns what to add to the node's line of progress.
std::string drain_if_failed(const Report& report) {
  const std::optional<std::string> reason = fleet::drain_reason(report);
  if (!reason) return "";
  try {
    fleet::drain_node(report.host.name, *reason);
    return ", drained";
  } catch (const std::runtime_error& error) {
    print_error(fmt::format("{} could not be drained: {}", report.host.name, error.what()));
    return ", not drained";
  }
}

// Not a failure, since Slurm also counts slices of a card, which OpenCL does not show.
void doubt_unseen_gpus(const fleet::SlurmNode& node, Report& report) {
  if (report.devices.empty() || report.devices.size() >= node.gpus) return;
  amend(report,
        make_finding(cause::no_device, fmt::format("Slurm gives this node {}, but only {} could be found.",
                                                   format_count(node.gpus, "GPU"), report.devices.size())));
}

}  // namespace

void define_fleet_run(CLI::App& fleet, FleetRunOptions& options) {
  CLI::App& run = *fleet.add_subcommand("run", "Test many nodes through Slurm, and gather their reports");
  const auto text = [&run](const std::string& name, const std::string& type, Text& target,
                           const std::string& help) {
    return run
        .add_option_function<std::string>(
            name, [&target](const std::string& value) { target = value; }, help)
        ->type_name(type);
  };
  run.add_option("--nodes", options.nodes, "A Slurm host list, such as gpu[01-16]")->type_name("LIST");
  run.add_option("--partition", options.partition,
                 "Every node of this partition; with --nodes, where to submit")
      ->type_name("NAME");
  run.add_option("--output", options.output, "The folder that gets NODE.json for each node")
      ->type_name("DIR");
  text("--concurrency", "N", options.concurrency, "At most this many jobs at once (32)");
  text("--start-timeout", "TIME", options.start_timeout,
       "Give up on a job that has not started by then (2m)");
  text("--timeout", "TIME", options.timeout,
       "Give up on a node this long after it started (set by the level)");
  run.add_flag("--drain", options.drain, "Drain each node that fails, with the finding as the reason");
  text("--copy-to", "DIR", options.copy_to, "Where this program is copied on each node (/tmp)");
  text("--program", "PATH", options.program, "Run the gpuvet that the nodes have there, and copy nothing");
  run.add_option("--srun", options.srun_options, "Pass an option to srun, as in --srun=--account=ops")
      ->type_name("OPTION")
      ->allow_extra_args(false);
  run.add_flag("-q,--quiet", options.quiet, "Show no progress");
  text("--on-node", "HOW", options.on_node, "")->group("");
  run.add_option("ARGUMENTS", options.arguments, "After --, for gpuvet on each node")->type_name("");
}

int fleet_run_command(const FleetRunOptions& options) {
  if (options.on_node) return run_on_node(options);
  if (options.nodes.empty() && options.partition.empty()) {
    throw UsageError("name the nodes with --nodes LIST or --partition NAME");
  }
  if (options.output.empty()) throw UsageError("name a folder for the reports with --output DIR");
  const Options on_node = check_node_arguments(options);
  const fleet::Launch launch = make_launch(options, make_request(on_node));
  const std::vector<fleet::SlurmNode> nodes = fleet::find_nodes(options.nodes, options.partition);
  parse_option("--output", options.output,
               [&](const std::string& folder) { prepare_report_folder(folder, nodes); });

  std::vector<Report> reports;
  std::vector<MissingNode> missing;
  const auto show = [&](const std::string& line) {
    if (options.quiet) return;
    write_all(STDERR_FILENO,
              fmt::format("[{}/{}] {}\n", reports.size() + missing.size(), nodes.size(), printable(line)));
  };
  Signals signals;
  std::optional<int> signal;
  fleet::LaunchObserver observer{.warning = print_error};
  observer.reported = [&](const fleet::SlurmNode& node, Report arrived) {
    Report& report = reports.emplace_back(std::move(arrived));
    report.host.name = node.name;  // the name that operators and --nodes use
    if (on_node.devices.empty() && !on_node.expect_devices) doubt_unseen_gpus(node, report);
    save_node_report(options.output, report);
    const std::string drained = options.drain ? drain_if_failed(report) : "";
    show(fmt::format("{}: {}{}", node.name, name_of(report.verdict), drained));
  };
  observer.missing = [&](const MissingNode& node) {
    missing.push_back(node);
    show(node.name + ": " + node.reason);
  };
  observer.wants_stop = [&] { return (signal = signals.take()).has_value(); };
  show(fmt::format("testing {}, {} at most at once", format_count(nodes.size(), "node"), launch.concurrency));
  fleet::launch_jobs(launch, nodes, observer);

  const int status = present(reports, missing);
  return signal && status != 1 ? 128 + *signal : status;
}

}  // namespace gpuvet::cli
