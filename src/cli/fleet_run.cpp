#include "cli/fleet_run.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/fleet_run_options.hpp"
#include "cli/report_file.hpp"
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

int run_on_node(const FleetRunOptions& options) {
  if (options.on_node == "copy") {
    // Slurm leaves what it broadcasts. Workers start from /proc/self/exe, which outlives the name.
    const std::filesystem::path copy = std::filesystem::read_symlink("/proc/self/exe");
    if (glob_matches("gpuvet-????????????????", copy.filename().string())) ::unlink(copy.c_str());
  }
  write_all(STDERR_FILENO, fleet::started_line);
  return cli::main(node_command_line(options.arguments));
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
    note_unwritten(report, path, error.what());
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
