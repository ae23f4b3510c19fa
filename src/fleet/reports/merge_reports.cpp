#include "fleet/reports/merge_reports.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "fleet/reports/gather.hpp"
#include "fleet/reports/merge.hpp"
#include "fleet/reports/overview_formats.hpp"
#include "fleet/slurm/hosts.hpp"
#include "model/exit_status.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::fleet {
namespace {

std::vector<std::string> inputs_of(const MergeOptions& options, const FoundFiles& files) {
  std::vector<std::string> inputs = files.reports;
  if (options.baseline)
    std::ranges::move(find_reports({*options.baseline}).reports, std::back_inserter(inputs));
  for (const std::string& list : options.expect_hosts) {
    if (list.starts_with('@')) inputs.push_back(list.substr(1));
  }
  return inputs;
}

std::vector<std::string> parse_expected_hosts(const std::string& text) {
  try {
    return expand_hosts(text.starts_with('@') ? read_saved_text(text.substr(1)) : text);
  } catch (const FormatError& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

int merge_reports(const MergeOptions& options) {
  const FoundFiles files = find_reports(options.paths, options.reports);
  output::Sinks<Overview> sinks(overview_formats, options, inputs_of(options, files));
  Expectations expected{.strict = options.strict};
  for (const std::string& list : options.expect_hosts) {
    const std::vector<std::string> hosts = parse_option("--expect-hosts", list, parse_expected_hosts);
    expected.hosts.insert(expected.hosts.end(), hosts.begin(), hosts.end());
  }
  if (options.baseline) expected.baseline = parse_option("--baseline", *options.baseline, read_baseline);

  Overview overview = merge(read_reports(files.reports), std::move(expected));
  if (!files.others.empty()) {
    overview.notes.push_back(fmt::format("Not read, being neither a JSON report nor a log: {}, such as {}.",
                                         format_count(files.others.size(), "file"), files.others.front()));
  }
  sinks.deliver(overview, [&](const std::string& failure) {
    overview.notes.push_back(failure);
    overview.verdict = unless_unwritten(overview.verdict, false);
  });
  return exit_status(overview.verdict);
}

}  // namespace gpuvet::fleet
