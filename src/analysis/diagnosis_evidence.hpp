// What all the checks of one device saw, gathered for the rules of diagnosis.
#pragma once

#include "model/report.hpp"

namespace gpuvet::diagnosis {

using Checks = std::vector<const CheckResult*>;

// What a card reads or writes at once.
inline constexpr std::uint64_t sector_bytes = 32;

// One launch lists 16 wrong words, so with fewer bad ones than that, none is crowded out.
inline constexpr std::size_t most_single_cells = 15;

struct Evidence {
  explicit Evidence(const DeviceReport& report);

  const DeviceReport& device;
  Checks wrong;  // with wrong data, in the plan's order

  // Those of them whose offsets are the bad cells' own. The rest of the fields are drawn from these alone.
  Checks placed;
  Tally tally;
  std::vector<Fault> faults;  // inside the region
  std::size_t distinct_offsets = 0;
  std::uint64_t right_rereads = 0;
  std::uint64_t wrong_rereads = 0;
};

bool has_wrong_data(const CheckResult& check);

std::uint64_t wrong_at(const Tally& tally, std::size_t bit);

// The bit's position, if no other was ever wrong.
std::optional<std::size_t> only_wrong_bit(const Tally& tally);

// A mask of the bit positions that were ever wrong.
std::uint32_t wrong_bits(const Tally& tally);

// "bit 3", "bits 8 to 15" or "bits 0, 4 and 9".
std::string name_bits(std::uint32_t mask);

// Whether it is the check that keeps a slice of the region to itself.
inline bool holds_slice(const CheckResult& check) { return check.traits.wait == Wait::while_busy; }

// Whether it came to its end, and would have found any stuck cell in the memory that it covers.
bool sees_stuck_cells(const CheckResult& check);

// How many words a check of that kind must have found wrong, at least, to count so many wrong reads. It reads
// all its words equally often. 0 where it does not say how often.
double words_behind(const Evidence& evidence, const CheckResult& check, std::uint64_t wrong_reads);

// Whether wrong words were read again, and were right every time.
inline bool all_rereads_right(const Evidence& evidence) {
  return evidence.right_rereads > 0 && evidence.wrong_rereads == 0;
}

// Whether only the check failed in which each word holds its own address.
bool only_own_address_failed(const Evidence& evidence);

// Whether the word is the upper half of its eight bytes.
inline bool is_high_half(const Fault& fault) { return (*fault.region_offset & 4) != 0; }

// Whether wrong data came at more than one moment.
bool recurred(const Checks& checks);

// A few names, and a count of the rest.
std::string name_checks(const Checks& checks);

}  // namespace gpuvet::diagnosis
