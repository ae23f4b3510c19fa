#include "memory/record.hpp"

#include <algorithm>

namespace gpuvet::memory {

void Mismatches::add(Fault fault) {
  tally.add_word(fault.offset, fault.expected.bits, fault.actual.bits);
  if (faults.size() < listed_fault_limit) faults.push_back(std::move(fault));
}

void add_record(Mismatches& found, std::span<const cl_uint> record, const Span& slice,
                const Pattern& pattern) {
  enum Field : std::size_t { words, lowest, highest, listed, as_one, as_zero = 36, list = 68 };
  if (record[words] == 0) return;
  // A failing device may write anything, so an index is never trusted to be inside the slice.
  const auto offset_of = [&](cl_uint index) {
    return std::min(std::uint64_t{index} * 4, slice.size_bytes - 4);
  };
  Tally tally;
  tally.words = record[words];
  tally.lowest_offset = slice.region_offset + offset_of(~record[lowest]);
  tally.highest_offset = slice.region_offset + offset_of(record[highest]);
  std::copy_n(record.begin() + as_one, 32, tally.read_as_one.begin());
  std::copy_n(record.begin() + as_zero, 32, tally.read_as_zero.begin());
  found.tally.add(tally);

  std::vector<Fault> faults;
  for (std::size_t slot = 0; slot < std::min<std::size_t>(record[listed], (record_words - list) / 2);
       ++slot) {
    const std::uint64_t offset = offset_of(record[list + 2 * slot]);
    faults.push_back({.buffer = slice.buffer_number,
                      .offset = slice.offset + offset,
                      .region_offset = slice.region_offset + offset,
                      .expected = {pattern.word((slice.pattern_offset + offset) / 4)},
                      .actual = {record[list + 2 * slot + 1]}});
  }
  std::ranges::sort(faults, {}, &Fault::offset);
  for (const Fault& fault : faults) {
    if (found.faults.size() < listed_fault_limit) found.faults.push_back(fault);
  }
}

}  // namespace gpuvet::memory
