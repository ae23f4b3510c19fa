// Bad data lines: a few bit positions that are wrong in many words.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::diagnosis {
namespace {

template <class Predicate>
std::uint32_t bits_where(Predicate holds) {
  std::uint32_t mask = 0;
  for (std::size_t bit = 0; bit < 32; ++bit) {
    if (holds(bit)) mask |= 1U << bit;
  }
  return mask;
}

int whole_bytes_in(std::uint32_t mask) {
  int bytes = 0;
  for (int shift = 0; shift < 32; shift += 8) bytes += ((mask >> shift) & 0xff) == 0xff ? 1 : 0;
  return bytes;
}

bool is_byte_lanes(std::uint32_t mask) { return std::popcount(mask) == 8 * whole_bytes_in(mask); }

// A bad clock or supply spoils more positions than these.
bool is_few_lines(std::uint32_t mask) { return std::popcount(mask) <= (is_byte_lanes(mask) ? 16 : 8); }

// One position needs less evidence than several, since single cells would hardly share it by chance.
bool is_one_line(const Evidence& evidence) {
  constexpr std::size_t fewest_places = 8;
  if (!only_wrong_bit(evidence.tally) || evidence.distinct_offsets < fewest_places) return false;
  // Among addresses, aliasing spoils one bit too, but only in one half of them.
  const auto high_halves = std::ranges::count_if(evidence.faults, is_high_half);
  return !only_own_address_failed(evidence) || (high_halves > 0 && high_halves < std::ssize(evidence.faults));
}

// 0 where no few positions stand out.
std::uint32_t bad_lines(const Evidence& evidence) {
  const Tally& tally = evidence.tally;
  if (is_one_line(evidence)) return wrong_bits(tally);
  const std::uint32_t in_many_words = bits_where([&](std::size_t bit) {
    return std::ranges::any_of(evidence.placed, [&](const CheckResult* check) {
      return words_behind(evidence, *check, wrong_at(check->tally, bit)) > most_single_cells;
    });
  });
  std::uint64_t most = 0;
  for (std::size_t bit = 0; bit < 32; ++bit) most = std::max(most, wrong_at(tally, bit));
  const std::uint32_t notable =
      bits_where([&](std::size_t bit) { return wrong_at(tally, bit) > most / 128; });
  // Errors that taper off over many positions have no lines, whichever position is the worst.
  if (!is_few_lines(notable)) return 0;
  return is_few_lines(in_many_words) ? in_many_words : in_many_words & notable;
}

// Varied data has each bit at 0 in half of its reads, so that is how often a stuck line is wrong.
bool is_stuck_in_every_word(const Evidence& evidence, std::size_t bit) {
  const Tally& tally = evidence.tally;
  if (tally.read_as_one.at(bit) > 0 && tally.read_as_zero.at(bit) > 0) return false;
  return std::ranges::any_of(evidence.placed, [&](const CheckResult* check) {
    const double read_words = check->metrics.verified_bytes.value_or(0) / 4;
    const auto wrong = static_cast<double>(wrong_at(check->tally, bit));
    return sees_stuck_cells(*check) && check->traits.varied_data && check->passes == 1 &&
           std::abs(2 * wrong - read_words) < read_words / 200;
  });
}

// "bits 8 to 15 of every word read as 0"
std::string describe_lines(const Evidence& evidence, std::uint32_t lines, std::uint32_t everywhere) {
  const std::uint32_t as_one =
      bits_where([&](std::size_t bit) { return evidence.tally.read_as_one.at(bit) > 0; });
  const std::uint32_t as_zero =
      bits_where([&](std::size_t bit) { return evidence.tally.read_as_zero.at(bit) > 0; });
  std::vector<std::string> clauses;
  for (const auto& [alike, how] : {std::pair{as_zero & ~as_one, "as 0"},
                                   {as_one & ~as_zero, "as 1"},
                                   {as_one & as_zero, "wrongly both ways"}}) {
    const std::uint32_t mask = lines & alike;
    if (mask == 0) continue;
    clauses.push_back(fmt::format("{} of {} {} {}", name_bits(mask),
                                  (mask & ~everywhere) == 0 ? "every word" : "many words",
                                  std::has_single_bit(mask) ? "reads" : "read", how));
  }
  return join(clauses, ", and ");
}

std::uint64_t wrong_in(const Tally& tally, std::uint32_t mask) {
  std::uint64_t count = 0;
  for (; mask != 0; mask &= mask - 1) count += wrong_at(tally, std::countr_zero(mask));
  return count;
}

std::string_view name_suspect_lines(std::uint32_t lines) {
  if (std::has_single_bit(lines)) return "a data line";
  if (!is_byte_lanes(lines)) return "data lines";
  return whole_bytes_in(lines) == 1 ? "a byte lane (eight data lines)" : "one or two byte lanes";
}

Explanation explain_other_bits(const Evidence& evidence, std::uint32_t bits) {
  if (std::optional<Explanation> cells = explain_unlisted_cells(evidence, bits)) return *cells;
  const std::string message = fmt::format("{} wrong in {}, which the bad lines do not explain.",
                                          format_count(wrong_in(evidence.tally, bits), "more bit") +
                                              (wrong_in(evidence.tally, bits) == 1 ? " was" : " were"),
                                          name_bits(bits));
  return {make_finding(cause::wrong_data, message), evidence.placed, {}, "other bits were wrong as well"};
}

}  // namespace

std::vector<Explanation> explain_lanes(const Evidence& evidence) {
  const Tally& tally = evidence.tally;
  const std::uint32_t lines = bad_lines(evidence);
  if (lines == 0) return {};
  const std::uint32_t others = wrong_bits(tally) & ~lines;
  std::string message =
      fmt::format("{}{} {} wrong {}", name_bits(lines), others == 0 ? " and no other" : "",
                  std::has_single_bit(lines) ? "was" : "were", format_count(wrong_in(tally, lines), "time"));
  if (others == 0) {
    message += fmt::format(", from offset {:#x} to {:#x} of the region", tally.lowest_offset.value_or(0),
                           tally.highest_offset.value_or(0));
  }
  const std::uint32_t everywhere =
      bits_where([&](std::size_t bit) { return is_stuck_in_every_word(evidence, bit); });
  message += fmt::format(". That points at {}{}.", name_suspect_lines(lines),
                         (lines & ~everywhere) == 0 ? ", not at single cells"
                                                    : ", or at a row or column that those words share");
  if (all_rereads_right(evidence)) message += " Every second read was right.";
  std::vector<Explanation> found{{make_finding(cause::bit_lane, message),
                                  evidence.placed,
                                  {},
                                  describe_lines(evidence, lines, everywhere)}};
  if (others != 0) found.push_back(explain_other_bits(evidence, others));
  return found;
}

}  // namespace gpuvet::diagnosis
