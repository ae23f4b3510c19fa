// Single cells that are stuck. The listed words say which cells to suspect, and the exact counts must agree.
#include <fmt/format.h>

#include <bit>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::diagnosis {
namespace {

constexpr std::uint64_t convincing_trials = 8;

struct StuckCell {
  Fault word;  // its first sighting
  int bit = 0;
  bool value = false;

  [[nodiscard]] std::uint64_t offset() const { return word.region_offset.value_or(0); }
  [[nodiscard]] bool is_seen_in(const Fault& fault) const {
    return fault.region_offset == word.region_offset &&
           (((fault.expected.bits ^ fault.actual.bits) >> bit) & 1) != 0;
  }
};
using StuckCells = std::vector<StuckCell>;

std::uint64_t reads_as(const Tally& tally, int bit, bool value) {
  return (value ? tally.read_as_one : tally.read_as_zero).at(bit);
}

bool lies_in_slice(const Evidence& evidence, std::uint64_t offset) {
  const CheckResult* holder = find_where(evidence.device.checks, holds_slice);
  if (holder == nullptr) return false;
  const double distance = static_cast<double>(offset) - holder->metrics.slice_offset.value_or(0);
  return contains(holder->faults, offset, &Fault::region_offset) ||
         (distance >= 0 && distance < holder->metrics.slice_bytes.value_or(0));
}

// How often, at least, the check would have seen a stuck cell.
std::uint64_t due_sightings(const CheckResult& check, bool in_slice) {
  const bool covers = in_slice ? !check.traits.spares_slice : !holds_slice(check);
  if (!covers || !sees_stuck_cells(check)) return 0;
  return check.traits.stuck_sightings * static_cast<std::uint64_t>(check.metrics.rounds.value_or(1));
}

std::uint64_t trials_of(const Evidence& evidence, bool in_slice) {
  return sum_of(evidence.device.checks,
                [&](const CheckResult& check) { return due_sightings(check, in_slice); });
}

// A stuck cell is wrong from the first pass on, and when it is read again.
bool was_ever_right(const Evidence& evidence) {
  return evidence.right_rereads > 0 || std::ranges::all_of(evidence.placed, [](const CheckResult* check) {
           return check->first_bad_pass > 0;
         });
}

// None if they are many, or if one of them was wrong both ways.
StuckCells listed_cells(const Evidence& evidence) {
  StuckCells cells;
  for (const Fault& fault : evidence.faults) {
    for (std::uint32_t wrong = fault.expected.bits ^ fault.actual.bits; wrong != 0; wrong &= wrong - 1) {
      const int bit = std::countr_zero(wrong);
      const bool value = ((fault.actual.bits >> bit) & 1) != 0;
      const StuckCell* known = find_where(cells, [&](const StuckCell& cell) {
        return cell.offset() == fault.region_offset && cell.bit == bit;
      });
      if (known == nullptr) cells.push_back({fault, bit, value});
      if ((known != nullptr && known->value != value) || cells.size() > most_single_cells) return {};
    }
  }
  std::ranges::sort(cells, {}, [](const StuckCell& cell) { return std::pair(cell.offset(), cell.bit); });
  return cells;
}

// Whether the check counted what those cells must give, and nothing that they cannot.
bool counts_fit(const Evidence& evidence, const CheckResult& check, const StuckCells& cells) {
  const bool lists_all = check.faults.size() == check.tally.words;
  std::map<std::pair<int, bool>, std::uint64_t> due_by_bit;
  for (const StuckCell& cell : cells) {
    const std::uint64_t due = due_sightings(check, lies_in_slice(evidence, cell.offset()));
    due_by_bit[{cell.bit, cell.value}] += due;
    const std::uint64_t seen =
        std::ranges::count_if(check.faults, [&](const Fault& fault) { return cell.is_seen_in(fault); });
    if (lists_all && seen < due) return false;
  }
  std::uint64_t explained = 0;
  for (const auto& [kind, due] : due_by_bit) {
    const std::uint64_t counted = reads_as(check.tally, kind.first, kind.second);
    if (counted < due) return false;
    explained += counted;
  }
  if (!contains(evidence.placed, &check)) return true;
  return explained == check.tally.bits() && contains(cells, check.tally.lowest_offset, &StuckCell::offset) &&
         contains(cells, check.tally.highest_offset, &StuckCell::offset);
}

// One cell is named on little evidence, with a caveat. Two that are bridged look stuck in a march, and by
// chance in all eight backgrounds as well.
std::uint64_t fewest_trials(const StuckCells& cells) {
  if (cells.size() == 1) return 2;
  const auto sector_of = [](const StuckCell& cell) { return cell.offset() / sector_bytes; };
  return std::ranges::adjacent_find(cells, {}, sector_of) == cells.end() ? convincing_trials : 11;
}

const Cause& stuck_cell_on(const DeviceReport& device) {
  const bool may_retire =
      device.info.ecc || device.health.remapped_rows || device.health.damage.retired_pages;
  return may_retire ? cause::stuck_cell : cause::stuck_cell_without_ecc;
}

std::string name_cell(const StuckCell& cell) {
  return fmt::format("bit {} of buffer {} offset {:#x} is stuck at {:d}", cell.bit, cell.word.buffer,
                     cell.word.offset, cell.value);
}

// Whether every check that covers the place counted that bit as often as a stuck cell there would make it.
bool counts_show_cell(const Evidence& evidence, int bit, bool value, bool in_slice) {
  return trials_of(evidence, in_slice) >= convincing_trials &&
         std::ranges::all_of(evidence.device.checks, [&](const CheckResult& check) {
           const std::uint64_t counted = reads_as(check.tally, bit, value);
           return counted >= due_sightings(check, in_slice) &&
                  words_behind(evidence, check, counted) <= most_single_cells;
         });
}

}  // namespace

std::optional<Explanation> explain_stuck_cells(const Evidence& evidence) {
  const StuckCells cells = listed_cells(evidence);
  const auto fits = [&](const CheckResult& check) { return counts_fit(evidence, check, cells); };
  if (cells.empty() || was_ever_right(evidence) || !std::ranges::all_of(evidence.device.checks, fits))
    return std::nullopt;
  const std::uint64_t trials = std::ranges::min(transformed(cells, [&](const StuckCell& cell) {
    return trials_of(evidence, lies_in_slice(evidence, cell.offset()));
  }));
  if (trials < fewest_trials(cells)) return std::nullopt;

  const bool is_one = cells.size() == 1;
  const std::string places =
      is_one ? fmt::format("{}, or cannot change to {:d}. It was", name_cell(cells[0]), !cells[0].value)
             : name_few(transformed(cells, name_cell), 8) + ". They were";
  std::string message =
      fmt::format("{} wrong {} in {}, and no other bit was.", places,
                  format_count(evidence.tally.bits(), "time"), format_count(evidence.placed.size(), "check"));
  std::string gist = is_one ? "one cell is stuck" : fmt::format("{} cells are stuck", cells.size());
  if (trials < convincing_trials) {
    gist = "one cell seems to be stuck";
    message +=
        " With so few patterns, a cell that another cell disturbs would look the same; --only 'memory.*' "
        "tries more.";
  }
  return Explanation{make_finding(stuck_cell_on(evidence.device), message), evidence.placed, {}, gist};
}

std::optional<Explanation> explain_unlisted_cells(const Evidence& evidence, std::uint32_t bits) {
  if (was_ever_right(evidence)) return std::nullopt;
  std::vector<std::string> cells;
  for (int bit = 0; bit < 32; ++bit) {
    for (const bool value : {false, true}) {
      if (((bits >> bit) & 1) == 0 || reads_as(evidence.tally, bit, value) == 0) continue;
      if (!counts_show_cell(evidence, bit, value, false) && !counts_show_cell(evidence, bit, value, true))
        return std::nullopt;
      cells.push_back(fmt::format("bit {} read as {:d}", bit, value));
    }
  }
  if (cells.size() > most_single_cells) return std::nullopt;
  const std::string message = fmt::format(
      "{}, in every check as often as a stuck cell would. The place is not known, since the words of the bad "
      "lines fill the list.",
      name_few(cells, 8));
  return Explanation{
      make_finding(stuck_cell_on(evidence.device), message),
      evidence.placed,
      {},
      cells.size() == 1 ? "a cell seems to be stuck as well" : "some cells seem to be stuck as well"};
}

}  // namespace gpuvet::diagnosis
