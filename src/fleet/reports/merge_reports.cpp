#include "fleet/reports/merge_reports.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "fleet/reports/gather.hpp"
#include "fleet/slurm/hosts.hpp"
#include "fleet/reports/merge.hpp"
#include "fleet/reports/overview_formats.hpp"
#include "fleet/reports/summary_sinks.hpp"
#include "model/exit_status.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::fleet {
namespace {

std::vector<std::string> parse_expected_hosts(const std::string& text) {
  try {
    return expand_hosts(text.starts_with('@') ? read_saved_text(text.substr(1)) : text);
  } catch (const FormatError& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

int merge_reports(const MergeOptions& options) {
  const SummarySinks sinks({"text", "json", "html", "csv"}, options.format, options.reports);
  Expectations expected{.strict = options.strict};
  for (const std::string& list : options.expect_hosts) {
    const std::vector<std::string> hosts = parse_option("--expect-hosts", list, parse_expected_hosts);
    expected.hosts.insert(expected.hosts.end(), hosts.begin(), hosts.end());
  }
  if (options.baseline) expected.baseline = parse_option("--baseline", *options.baseline, read_baseline);

  const FoundFiles files = find_reports(options.paths, options.reports);
  Overview overview = merge(read_reports(files.reports), std::move(expected));
  if (!files.others.empty()) {
    overview.notes.push_back(fmt::format("Not read, being neither a JSON report nor a log: {}, such as {}.",
                                         format_count(files.others.size(), "file"), files.others.front()));
  }
  const bool written = sinks.write([&](const std::string& format) {
    if (format == "json") return overview_json(overview);
    if (format == "csv") return overview_csv(overview);
    return (format == "html" ? overview_html : overview_text)(overview, options.verbose);
  });
  return exit_status(unless_unwritten(overview.verdict, written));
}

}  // namespace gpuvet::fleet
