#include "memory/record.hpp"

#include <algorithm>

namespace gpuvet::memory {
namespace {

struct Field {
  enum : std::size_t { words, lowest, highest, listed, as_one, as_zero = 36, sample = 68, list = 84 };
};
constexpr std::size_t list_length = (record_words - Field::list) / 2;

// A failing device may write anything, so an index is never trusted to be inside the slice.
std::uint64_t offset_in(const Span& slice, cl_uint index) {
  return std::min(std::uint64_t{index} * 4, slice.size_bytes - 4);
}

}  // namespace

void Mismatches::add(Fault fault) {
  tally.add_word(fault.offset, fault.expected.bits, fault.actual.bits);
  if (faults.size() < listed_fault_limit) faults.push_back(std::move(fault));
}

void add_record(Mismatches& found, std::span<const cl_uint> record, const Span& slice,
                const Pattern& pattern) {
  if (record[Field::words] == 0) return;
  Tally tally;
  tally.words = record[Field::words];
  tally.lowest_offset = slice.region_offset + offset_in(slice, ~record[Field::lowest]);
  tally.highest_offset = slice.region_offset + offset_in(slice, record[Field::highest]);
  std::copy_n(record.begin() + Field::as_one, 32, tally.read_as_one.begin());
  std::copy_n(record.begin() + Field::as_zero, 32, tally.read_as_zero.begin());
  found.tally.add(tally);

  std::vector<Fault> faults;
  for (std::size_t slot = 0; slot < std::min<std::size_t>(record[Field::listed], list_length); ++slot) {
    const std::uint64_t offset = offset_in(slice, record[Field::list + 2 * slot]);
    faults.push_back({.buffer = slice.buffer_number,
                      .offset = slice.offset + offset,
                      .region_offset = slice.region_offset + offset,
                      .expected = {pattern.word((slice.pattern_offset + offset) / 4)},
                      .actual = {record[Field::list + 2 * slot + 1]}});
  }
  std::ranges::sort(faults, {}, &Fault::offset);
  for (const Fault& fault : faults) {
    if (found.faults.size() < listed_fault_limit) found.faults.push_back(fault);
  }
}

void add_sample(Mismatches& found, std::span<const cl_uint> record, const Span& slice) {
  const auto add = [&](cl_uint index) {
    found.sampled_offsets.push_back(slice.region_offset + offset_in(slice, index));
  };
  // A list that holds every wrong word loses none to a slot that two of them picked.
  if (record[Field::words] <= list_length) {
    for (std::size_t slot = 0; slot < record[Field::words]; ++slot) add(record[Field::list + 2 * slot]);
    return;
  }
  constexpr cl_uint undoes_hash = 0xa5cb9243;
  static_assert(undoes_hash * 0x85ebca6bU == 1);
  for (const cl_uint hash : record.subspan(Field::sample, Field::list - Field::sample)) {
    if (hash != 0) add(hash * undoes_hash - 1 - static_cast<cl_uint>(slice.pattern_offset / 4));
  }
}

}  // namespace gpuvet::memory
