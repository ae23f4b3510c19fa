#include "fleet/reports/show_history.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/cause.hpp"
#include "fleet/reports/gather.hpp"
#include "fleet/reports/life_collector.hpp"
#include "fleet/reports/summary_sinks.hpp"
#include "model/exit_status.hpp"
#include "serialize/saved.hpp"

namespace gpuvet::fleet {
namespace {

constexpr Cause unreadable_file{"unreadable", Severity::inconclusive, Action::none,
                                "Restore the file, or move it away."};

History read_history(const FoundFiles& files) {
  constexpr std::size_t most_named = 10;
  LifeCollector collector;
  std::mutex mutex;
  std::set<std::string> complaints;
  std::size_t unreadable = 0;
  std::size_t others = files.others.size();
  read_in_parallel(files.reports.size(), [&](std::size_t index) {
    const std::string& file = files.reports[index];
    try {
      read_runs(file, [&](const Report& run, const std::string& source) { collector.add(run, source); });
    } catch (const IsSummary&) {
      const std::lock_guard lock(mutex);
      ++others;
    } catch (const std::runtime_error& error) {
      const std::lock_guard lock(mutex);
      ++unreadable;
      complaints.insert(fmt::format("{}: {}.", file, error.what()));
      if (complaints.size() > most_named) complaints.erase(std::prev(complaints.end()));
    }
  });
  History history = collector.finish();
  for (const std::string& text : complaints) history.findings.push_back(make_finding(unreadable_file, text));
  if (unreadable > complaints.size())
    history.notes.push_back(fmt::format("In all, {} could not be read.", format_count(unreadable, "file")));
  if (others > 0) {
    history.notes.push_back(fmt::format("Not read, being neither a run's JSON report nor a log: {}.",
                                        format_count(others, "file")));
  }
  return history;
}

}  // namespace

int show_history(const HistoryOptions& options) {
  const SummarySinks sinks({"text", "json", "html"}, options.format, options.reports);
  History history = read_history(find_reports(options.paths, options.reports));
  judge_history(history, options.cards);
  const bool written = sinks.write([&](const std::string& format) {
    if (format == "json") return history_json(history);
    return (format == "html" ? history_html : history_text)(history, options.verbose);
  });
  return exit_status(unless_unwritten(history.verdict, written));
}

}  // namespace gpuvet::fleet
