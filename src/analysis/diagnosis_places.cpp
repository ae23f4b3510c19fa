// Bad words whose places have a shape: a dense block, or a regular stride.
#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::diagnosis {
namespace {

// Whether the checks keep finding that many words bad. A word with one stuck bit is wrong in about half of
// its reads. One burst of errors does not do, nor does the slice, which has nothing around it to compare.
bool fills(const Evidence& evidence, std::uint64_t words) {
  const auto bad_words = [&](const CheckResult& check) {
    return words_behind(evidence, check, check.tally.words);
  };
  const CheckResult* holder = find_where(evidence.device.checks, holds_slice);
  const Checks witnesses = filtered(evidence.placed, [&](const CheckResult* check) {
    const double in_slice = holder != nullptr && check->traits.spares_slice ? bad_words(*holder) : 0;
    return 3 * (bad_words(*check) + in_slice) >= static_cast<double>(words);
  });
  const auto able = std::ranges::count_if(evidence.device.checks, sees_stuck_cells);
  return evidence.right_rereads == 0 && std::ssize(witnesses) >= std::min<std::ptrdiff_t>(able, 2) &&
         std::ranges::any_of(witnesses, [](const CheckResult* check) { return !holds_slice(*check); });
}

// Whether the counts need more bad words than that. No bit can be wrong one way in much over half of its
// reads.
bool overfills(const Evidence& evidence, std::uint64_t words) {
  return std::ranges::any_of(evidence.placed, [&](const CheckResult* check) {
    const std::uint64_t most =
        std::max(std::ranges::max(check->tally.read_as_one), std::ranges::max(check->tally.read_as_zero));
    return words_behind(evidence, *check, most) > 0.7 * static_cast<double>(words);
  });
}

// Those that are listed, and each check's lowest and highest, which are drawn from all its wrong words.
std::set<std::uint64_t> known_offsets(const Evidence& evidence) {
  std::set<std::uint64_t> offsets;
  for (const Fault& fault : evidence.faults) offsets.insert(fault.region_offset.value_or(0));
  for (const CheckResult* check : evidence.placed) {
    offsets.insert({check->tally.lowest_offset.value_or(0), check->tally.highest_offset.value_or(0)});
  }
  return offsets;
}

// Exact, since a rounded size would hide what a stride or a block says.
std::string exact_size(std::uint64_t bytes) {
  if (bytes % mib == 0) return fmt::format("{} MiB", bytes / mib);
  return bytes % kib == 0 ? fmt::format("{} KiB", bytes / kib) : format_count(bytes, "byte");
}

std::string describe_extent(const Tally& tally) {
  return fmt::format("all {} lie from offset {:#x} to {:#x} of the region, in {}.",
                     format_count(tally.words, "wrong word"), tally.lowest_offset.value_or(0),
                     tally.highest_offset.value_or(0), name_bits(wrong_bits(tally)));
}

}  // namespace

std::optional<Explanation> explain_block(const Evidence& evidence) {
  const Tally& tally = evidence.tally;
  const std::uint64_t size_bytes = tally.highest_offset.value_or(0) - tally.lowest_offset.value_or(0) + 4;
  if (size_bytes < sector_bytes || size_bytes > evidence.device.memory.tested_bytes / 2 ||
      !fills(evidence, size_bytes / 4))
    return std::nullopt;
  const std::string message =
      describe_extent(tally) +
      " They lie close together, as in a bad row or page, and all around them was right.";
  return Explanation{make_finding(cause::bad_block, message),
                     evidence.placed,
                     {},
                     fmt::format("the errors all lie within {}", exact_size(size_bytes))};
}

std::optional<Explanation> explain_stride(const Evidence& evidence) {
  std::set<std::uint64_t> sectors;
  std::set<std::uint64_t> places_in_sector;
  for (const std::uint64_t offset : known_offsets(evidence)) {
    sectors.insert(offset / sector_bytes);
    places_in_sector.insert(offset % sector_bytes);
  }
  std::uint64_t step = 0;  // in sectors
  for (const std::uint64_t sector : sectors) step = std::gcd(step, sector - *sectors.begin());
  if (step < 2) return std::nullopt;
  // Any two places are one step apart. Each further one falls in step by a chance of one in `step`.
  const double odds = std::pow(static_cast<double>(step), static_cast<double>(sectors.size()) - 2);
  if (odds < 30) return std::nullopt;
  const bool is_sure = odds >= 1e6;
  // The list may itself have a stride, that of the kernel's work-items, so the counts must agree with it.
  const std::uint64_t places = (*sectors.rbegin() - *sectors.begin()) / step + 1;
  const std::uint64_t words = places * places_in_sector.size();
  if (places <= most_single_cells || !fills(evidence, words) || overfills(evidence, words))
    return std::nullopt;
  std::string message = fmt::format(
      "{} Their number fits {} at that stride, as from a bad column. The stride is the region's, and need "
      "not be the same on the chip.",
      describe_extent(evidence.tally), format_count(places, "place"));
  if (!is_sure) message += fmt::format(" Only {} of the places are known.", sectors.size());
  return Explanation{make_finding(cause::bad_stride, message),
                     evidence.placed,
                     {},
                     fmt::format("the errors {}repeat every {}", is_sure ? "" : "seem to ",
                                 exact_size(step * sector_bytes))};
}

}  // namespace gpuvet::diagnosis
