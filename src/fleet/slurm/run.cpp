#include "fleet/slurm/run.hpp"

#include <fmt/format.h>

#include <cctype>

#include "analysis/causes.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "fleet/slurm/drain_reason.hpp"
#include "fleet/slurm/resume.hpp"
#include "model/exit_status.hpp"
#include "model/names.hpp"
#include "os/folders.hpp"
#include "output/sinks/console.hpp"
#include "output/sinks/earlier_failure.hpp"
#include "output/sinks/output_file.hpp"
#include "output/text/table.hpp"
#include "output/wording.hpp"
#include "serialize/json.hpp"

namespace gpuvet::fleet {
namespace {

std::string node_report_path(const std::string& folder, const std::string& node) {
  return (std::filesystem::path(folder) / (node + ".json")).string();
}

// Whoever may write in it could change the reports before they are merged.
os::Descriptor open_report_folder(const std::string& folder) {
  try {
    if (os::Descriptor opened = os::open_folder(folder, 0755); os::is_protected(opened)) return opened;
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  throw UsageError("it is another user's, or anyone may write in it; name a new folder");
}

// An earlier report must not speak for a node that gives none this time. A failure's is never replaced.
void prepare_report_folder(const std::string& folder, const std::vector<SlurmNode>& nodes,
                           const std::vector<std::string>& in_use) {
  const os::Descriptor opened = open_report_folder(folder);
  for (const SlurmNode& node : nodes) {
    const std::string path = node_report_path(folder, node.name);
    for (const std::string& replaced : {path, path + ".old"}) {
      parse_option("its file", replaced, [&](const std::string&) {
        output::FileUses(in_use).add_output("--output", replaced);
        const output::OutputFile trial(replaced);
      });
    }
  }
  for (const SlurmNode& node : nodes) {
    const std::string name = node_report_path("", node.name);
    try {
      output::keep_earlier_failure(opened, node_report_path(folder, node.name) + ".old");
      os::rename_entry(opened, name, name + ".old");
    } catch (const std::system_error& error) {
      throw UsageError(fmt::format("cannot set {} aside: {}", name, error.what()));
    }
  }
}

// Returns the finding for a report that could not be saved.
std::optional<Finding> save_node_report(const std::string& folder, const Report& report) {
  const std::string path = node_report_path(folder, report.host.name);
  try {
    output::OutputFile(path).write_text(to_json(report));
    return std::nullopt;
  } catch (const std::exception& error) {
    return make_finding(cause::report_not_written, output::announce_unwritten(path, error.what()));
  }
}

// Returns what to add to the node's line of progress.
std::string drain_if_failed(const Report& report) {
  const std::optional<std::string> reason = drain_reason(report);
  if (!reason) return "";
  try {
    drain_node(report.host.name, *reason);
    return ", drained";
  } catch (const std::runtime_error& error) {
    output::print_error(fmt::format("{} could not be drained: {}", report.host.name, error.what()));
    return ", not drained";
  }
}

// Not a failure, since Slurm also counts slices of a card, which OpenCL does not show.
std::optional<Finding> unseen_gpus(const SlurmNode& node, const Report& report) {
  if (report.devices.empty() || report.devices.size() >= node.gpus) return std::nullopt;
  return make_finding(cause::no_device, fmt::format("Slurm gives this node {}, but only {} could be found.",
                                                    format_count(node.gpus, "GPU"), report.devices.size()));
}

struct NodeResult {
  std::optional<Verdict> verdict;  // nothing without a report
  std::string text;
  std::optional<std::string> why_not_resumed{};
};

output::Row row_for(const std::string& node, const NodeResult& result, bool resumes) {
  if (!result.verdict) return {node, "missing", result.text};
  const std::string verdict(name_of(*result.verdict));
  if (!resumes || result.verdict != Verdict::pass) return {node, verdict, result.text};
  if (!result.why_not_resumed) return {node, verdict, "resumed: " + result.text};
  return {node, verdict, printable("still drained: " + *result.why_not_resumed)};
}

}  // namespace

int run_on_nodes(const RunSettings& options, const Launch& launch, bool expects_every_gpu) {
  std::vector<SlurmNode> nodes = find_nodes(options.nodes, options.partition);
  const std::vector<std::string> in_service =
      options.resume ? choose_drained(nodes) : std::vector<std::string>{};
  parse_option("--output", options.output, [&](const std::string& folder) {
    prepare_report_folder(folder, nodes, options.files_in_use);
  });

  std::map<std::string, NodeResult> results;
  ReservedNodes reserved;
  const auto show = [&](const std::string& line) {
    if (!options.quiet)
      os::write_error(fmt::format("[{}/{}] {}\n", results.size(), nodes.size(), printable(line)));
  };
  const auto submitting = [&](const SlurmNode& node) {
    if (options.resume) reserved.open(node);
  };
  const auto started = [&](const SlurmNode& node) { reserved.drain_again(node); };
  const auto reported = [&](const SlurmNode& node, Report report) {
    reserved.drain_again(node);
    report.host.name = node.name;  // the name that operators and --nodes use
    if (const auto doubt = expects_every_gpu ? unseen_gpus(node, report) : std::nullopt)
      report = with_finding(report, *doubt);
    if (const auto failure = save_node_report(options.output, report))
      report = with_finding(report, *failure);
    const std::string drained = options.drain || options.resume ? drain_if_failed(report) : "";
    NodeResult& result = results[node.name] = {report.verdict, output::describe_verdict(report)};
    if (options.resume) result.why_not_resumed = why_not_to_resume(node, report);
    if (options.resume && !result.why_not_resumed) reserved.resume_at_end(node);
    show(fmt::format("{}: {}{}", node.name, name_of(report.verdict), drained));
  };
  const auto missing = [&](const SlurmNode& node, const std::string& as_launched) {
    // Its prolog may have drained it, of which srun says little.
    const std::optional<std::string> drained = reserved.drain_again(node);
    const std::string reason =
        drained ? fmt::format("down: it was drained again ({})", *drained) : as_launched;
    results[node.name] = {std::nullopt, reason};
    show(node.name + ": " + reason);
  };
  os::Signals signals;
  if (!in_service.empty()) show("in service, and so not tested: " + name_few(in_service, 8));
  show(fmt::format("testing {}, {} at most at once", format_count(nodes.size(), "node"), launch.concurrency));
  std::optional<int> signal = launch_jobs(launch, nodes, {submitting, started, reported, missing}, signals);
  for (const auto& [name, why] : reserved.finish(launch.start_timeout, signals, signal))
    results.at(name).why_not_resumed = why;

  std::vector<output::Row> rows;
  Verdict worst = Verdict::pass;
  for (const auto& [name, result] : results) {
    rows.push_back(row_for(name, result, options.resume));
    worst = std::max({worst, result.verdict.value_or(Verdict::inconclusive),
                      result.why_not_resumed ? Verdict::inconclusive : Verdict::pass});
  }
  return exit_status(unless_unwritten(worst, output::print(output::format_table(rows, "lll"))), signal);
}

}  // namespace gpuvet::fleet
