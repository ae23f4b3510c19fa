#include "fleet/reports/show_history.hpp"

#include <fmt/format.h>

#include <atomic>

#include "fleet/reports/gather.hpp"
#include "fleet/reports/life_collector.hpp"
#include "model/exit_status.hpp"

namespace gpuvet::fleet {
namespace {

History read_history(const FoundFiles& files) {
  LifeCollector collector;
  std::atomic<std::size_t> others = files.others.size();
  const auto take = [&](std::size_t, const Report& run, const std::string& name) {
    collector.add(run, name);
  };
  const auto refuse = [&](std::size_t, const Finding& unreadable, bool is_summary) {
    if (is_summary) {
      ++others;
    } else {
      collector.add_file_finding(unreadable);
    }
  };
  read_runs(files.reports, {take, refuse});
  History history = collector.finish();
  if (others > 0) {
    history.notes.push_back(fmt::format("Not read, being neither a run's JSON report nor a log: {}.",
                                        format_count(others, "file")));
  }
  return history;
}

}  // namespace

int show_history(const HistoryOptions& options) {
  const FoundFiles files = find_reports(options.paths, options.reports);
  output::Sinks<History> sinks(history_formats, options, files.reports);
  History history = read_history(files);
  judge_history(history, options.cards);
  sinks.deliver(history, [&](const std::string& failure) {
    history.notes.push_back(failure);
    history.verdict = unless_unwritten(history.verdict, false);
  });
  return exit_status(history.verdict);
}

}  // namespace gpuvet::fleet
