#include "cli/fleet_merge.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/console.hpp"
#include "cli/options.hpp"
#include "cli/report_file.hpp"
#include "fleet/gather.hpp"
#include "fleet/hosts.hpp"
#include "fleet/overview_json.hpp"
#include "fleet/overview_view.hpp"
#include "model/saved.hpp"
#include "model/text.hpp"
#include "model/verdict.hpp"

namespace gpuvet::cli {
namespace {

using RenderOverview = std::string (*)(const fleet::Overview&, bool every_card);

RenderOverview overview_format(const std::string& name) {
  if (to_lower(name) == "text") return fleet::overview_text;
  if (to_lower(name) == "html") return fleet::overview_html;
  if (to_lower(name) != "json") throw UsageError("unknown format; use one of text, json, html");
  return [](const fleet::Overview& overview, bool /*every_card*/) { return fleet::overview_json(overview); };
}

struct OverviewFile {
  RenderOverview render;
  ReportFile file;
};

OverviewFile open_overview_file(const std::string& path) {
  const std::string extension = to_lower(std::filesystem::path(path).extension().string());
  if (extension != ".txt" && extension != ".json" && extension != ".html") {
    throw UsageError("the extension names the format; use one of .txt, .json, .html");
  }
  OverviewFile opened{overview_format(extension == ".txt" ? "text" : extension.substr(1)), ReportFile(path)};
  if (fleet::read_reports({path}).front().state != fleet::State::unreadable) {
    throw UsageError("it holds the report of a run, which would be lost; name another file");
  }
  return opened;
}

std::vector<std::string> parse_expected_hosts(const std::string& text) {
  try {
    return fleet::expand_hosts(text.starts_with('@') ? read_saved_text(text.substr(1)) : text);
  } catch (const FormatError& error) {
    throw UsageError(error.what());
  }
}

// What an earlier merge wrote into the folder is no input.
std::vector<std::string> find_merge_inputs(const FleetMergeOptions& options) {
  std::vector<std::string> files = fleet::find_reports(options.paths);
  const auto same = [](const std::string& one, const std::string& other) {
    std::error_code error;
    return std::filesystem::equivalent(one, other, error);
  };
  for (const std::string& output : options.reports) {
    std::erase_if(files, [&](const std::string& file) { return same(file, output); });
  }
  return files;
}

int overview_status(const fleet::Overview& overview, bool delivered) {
  if (overview.verdict == Verdict::fail) return 1;
  return overview.verdict == Verdict::pass && delivered ? 0 : exit_inconclusive;
}

}  // namespace

void define_fleet_merge(CLI::App& fleet, FleetMergeOptions& options) {
  CLI::App& merge = *fleet.add_subcommand("merge", "Many reports as one table, worst first");
  merge.footer(
      "Exit status: 1 a failure, else 3 anything inconclusive, missing or unreadable, else 0; 2 bad usage.");
  // A list of our own, since CLI11 would take [a,b] apart.
  const auto add_each = [&merge](const std::string& name, std::vector<std::string>& target,
                                 const std::string& help) {
    const auto take = [&target](const CLI::results_t& texts) {
      target = texts;
      return true;
    };
    return merge.add_option(name, take, help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  };
  merge.add_option("FILES", options.paths, "Reports in JSON, or folders of them")->type_name("")->required();
  add_each("--expect-hosts", options.expect_hosts,
           "Hosts that must have a report: gpu[01-16],login1 or @FILE")
      ->type_name("LIST");
  merge
      .add_option_function<std::string>(
          "--baseline", [&options](const std::string& path) { options.baseline = path; },
          "Hold the cards against an earlier overview in JSON, report or folder")
      ->type_name("FILE");
  merge.add_flag("--strict", options.strict, "Slow, hot and stray cards are failures");
  merge.add_option("--format", options.format, "What goes to standard output: text, json, html")
      ->type_name("NAME")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_each("--report", options.reports, "Also write this file, in the format that its extension names")
      ->type_name("FILE");
  merge.add_flag("-v,--verbose", options.verbose, "List every card, however many passed");
}

int fleet_merge_command(const FleetMergeOptions& options) {
  const RenderOverview render = parse_option("--format", options.format, overview_format);
  std::vector<OverviewFile> outputs;
  outputs.reserve(options.reports.size());
  for (const std::string& path : options.reports)
    outputs.push_back(parse_option("--report", path, open_overview_file));
  fleet::Expectations expected{.strict = options.strict};
  for (const std::string& list : options.expect_hosts) {
    const std::vector<std::string> hosts = parse_option("--expect-hosts", list, parse_expected_hosts);
    expected.hosts.insert(expected.hosts.end(), hosts.begin(), hosts.end());
  }
  if (options.baseline)
    expected.baseline = parse_option("--baseline", *options.baseline, fleet::read_baseline);

  const fleet::Overview overview =
      fleet::merge(fleet::read_reports(find_merge_inputs(options)), std::move(expected));
  bool delivered = true;
  for (const OverviewFile& output : outputs) {
    try {
      output.file.write_text(output.render(overview, options.verbose));
    } catch (const std::system_error& error) {
      print_error(fmt::format("{} could not be written: {}.", output.file.path(), error.what()));
      delivered = false;
    }
  }
  const bool printed = print(render(overview, options.verbose));
  return overview_status(overview, delivered && printed);
}

}  // namespace gpuvet::cli
