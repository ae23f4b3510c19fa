// The rule of a history: a failure stands until a later run that could have met it passes.
// docs/reference/history.md says what that takes.
#pragma once

#include <set>

#include "analysis/cause.hpp"
#include "checks/catalog.hpp"
#include "model/report.hpp"

namespace gpuvet::fleet {

struct Length {
  std::uint64_t passes = 0;
  std::optional<Seconds> duration;  // as good as the passes, whose number varies in a given time

  auto operator<=>(const Length&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Of a check of links, for one card.
struct LinkWork {
  std::set<std::string> partners;  // by their PCI addresses
  std::set<std::string> paths;
  bool has_every_card = false;  // of the machine, whichever those are by now
  Length length;                // beside other checks, links get fewer passes and less of the time

  auto operator<=>(const LinkWork&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct CheckWork {
  std::string name;
  Settings settings;               // those that the user gave
  bool has_usual_cases = true;     // neither --case nor --skip-case left any out
  std::vector<std::string> cases;  // sorted
  bool used_matrix_units = false;
  LinkWork links;

  auto operator<=>(const CheckWork&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Most runs do the same checks, so each list is kept once.
using CheckLists = std::set<std::vector<CheckWork>>;

// A bit for each record or sensor that can show a failure.
using Sources = std::uint32_t;

// What a run that passed did to a card, or the least that it must do to clear a failure.
struct Work {
  std::optional<Level> level;                      // nothing for gpuvet status
  const std::vector<CheckWork>* checks = nullptr;  // in a CheckLists, and sorted
  // Of each check; for a pass, only of those that it shortened. They vary from run to run, so they are kept
  // out of the shared lists.
  std::vector<Metric> rounds;
  Length length;
  std::uint64_t memory_bytes = 0;
  std::uint64_t reached_bytes = 0;  // the end of the last wrong word, or how far a run is taken to reach
  std::optional<bool> in_host_memory;
  Sources sources = 0;
  std::optional<double> min_bytes_per_second;
  std::optional<double> min_flops_per_second;
  std::set<std::string> codes;          // a pass's warnings, or the findings that failed
  std::set<std::string> failure_codes;  // of those that fail without a policy; a pass has ignored them

  auto operator<=>(const Work&) const = default;  // NOLINT(modernize-use-nullptr)
};

Work work_done(const DeviceReport& passed, const Report& report, CheckLists& lists);
Work work_needed(const DeviceReport& failed, const Report& report, CheckLists& lists);

// A longer time or a higher count does what a lesser one does. A choice, a pattern or a count of 0, which
// stands for "all" or "none", must be the same.
bool covers_setting(const Parameter* parameter, const Value& done, const Value& needed);
bool covers(const Work& done, const Work& needed);

// "memory.march at the standard level, on at least 14 MiB"
std::string describe_work(const Work& needed);

}  // namespace gpuvet::fleet
