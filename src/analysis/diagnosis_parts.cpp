// Causes that the checks trace themselves: one compute unit, and the host link.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/diagnosis_rules.hpp"

#include "analysis/causes.hpp"

namespace gpuvet::diagnosis {
namespace {

// Each replay leaves its result in other cells, so a few bad ones cannot spoil many. More would spoil most of
// the unit's lanes, or other units too.
bool replays_blame_one_unit(const CheckResult& check) {
  if (!check.forms || check.forms->faulty.empty()) return false;
  const FaultyForm& form = check.forms->faulty.front();
  if (!form.example || form.example->wrong_replays <= most_single_cells || form.example->right_units == 0)
    return false;
  const auto is_on_that_unit = [&](const FaultyLane& lane) {
    return lane.where.unit == form.example->where.unit;
  };
  constexpr std::size_t most_lanes = 32;
  return form.lanes.size() <= most_lanes && std::ranges::all_of(form.lanes, is_on_that_unit);
}

// Bad cells would hardly lie under the answers of one unit's groups, and of no other's, in many places.
bool places_blame_one_unit(const CheckResult& check) {
  if (!check.traits.digests || check.metrics.errors.by_unit.size() != 1) return false;
  constexpr std::uint64_t page_bytes = 4 * kib;
  std::set<std::uint64_t> pages;
  for (const Fault& fault : check.faults) pages.insert(fault.offset / page_bytes);
  return std::pow(check.metrics.compute_units_ran.value_or(1), static_cast<double>(pages.size()) - 1) >= 1e4;
}

}  // namespace

std::optional<Explanation> explain_compute_unit(const Evidence& evidence) {
  Checks checks;
  std::map<std::uint32_t, std::uint64_t> errors;
  std::uint64_t words = 0;
  double units_ran = 0;
  for (const CheckResult* check : evidence.wrong) {
    const auto& own = check->metrics.errors.by_unit;
    if (own.empty()) continue;
    checks.push_back(check);
    for (const auto& [unit, count] : own) errors[unit] += count;
    words += check->tally.words;
    units_ran = std::max(units_ran, check->metrics.compute_units_ran.value_or(0));
  }
  if (errors.size() != 1 || units_ran < 2) return std::nullopt;
  const auto& [unit, traced] = *errors.begin();
  // One word, or a sample from one tile, comes from a single unit whatever the cause.
  if (traced < 2 || (traced < words && !recurred(checks))) return std::nullopt;

  std::string message = fmt::format("{} came from compute unit {}, and none from the other {:.0f} that ran.",
                                    format_count(traced, "wrong word"), unit, units_ran - 1);
  if (traced < words) message += fmt::format(" Another {} could not be traced to a unit.", words - traced);
  if (!recurred(checks)) message += " They came at one moment, so see whether the same unit fails again.";
  return Explanation{make_finding(cause::compute_unit, message),
                     checks,
                     {},
                     fmt::format("errors came from compute unit {}", unit)};
}

std::optional<Explanation> explain_unit_beside(const Evidence& evidence, const Explanation& memory) {
  std::optional<Explanation> lane = explain_instruction(evidence);
  if (lane && replays_blame_one_unit(*lane->checks.front())) return lane;
  // Groups are dealt out in turn, so a stride can meet the same unit every time.
  if (memory.finding.code == cause::bad_stride.code) return std::nullopt;
  const auto blames_unit = [](const CheckResult* check) { return places_blame_one_unit(*check); };
  return std::ranges::any_of(evidence.wrong, blames_unit) ? explain_compute_unit(evidence) : std::nullopt;
}

std::optional<Explanation> explain_link(const Evidence& evidence) {
  Checks checks;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  for (const CheckResult* check : evidence.wrong) {
    const ErrorSources& errors = check->metrics.errors;
    // A device that spoils data by itself may have spoiled the rest too.
    if (errors.on_device > 0) return std::nullopt;
    if (errors.to_device + errors.from_device > 0) checks.push_back(check);
    sent += errors.to_device;
    received += errors.from_device;
  }
  if (checks.empty()) return std::nullopt;
  std::string message = "data was spoiled on the way ";
  if (sent > 0) message += fmt::format("to the device ({})", format_count(sent, "wrong word"));
  if (sent > 0 && received > 0) message += " and ";
  if (received > 0) message += fmt::format("from the device ({})", format_count(received, "wrong word"));
  message += ", while the same memory was right when a kernel checked it alone.";
  message += recurred(checks)
                 ? " Bad host memory would look the same."
                 : " It happened once, so one bad read on the device or in the host would look the "
                   "same; --only 'transfer.*' --duration 10m gives more evidence.";
  return Explanation{make_finding(cause::host_link, message),
                     checks,
                     {},
                     "it changes on its way between the computer and the card"};
}

}  // namespace gpuvet::diagnosis
