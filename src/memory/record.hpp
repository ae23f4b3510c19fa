// Reads the record that tally.cl leaves for one launch.
#pragma once

#include <span>

#include "memory/pattern.hpp"
#include "memory/span.hpp"
#include "model/fault.hpp"

namespace gpuvet::memory {

inline constexpr cl_uint record_words = 116;

struct Mismatches {
  Tally tally;
  std::vector<Fault> faults;
  std::vector<std::uint64_t> sampled_offsets;  // in the region, from all over each launch

  // Counts a wrong word, and lists it if there is room.
  void add(Fault fault);
};

// Adds the launch over `slice` to `found`. Expected words come from the host's pattern, not the device's.
void add_record(Mismatches& found, std::span<const cl_uint> record, const Span& slice,
                const Pattern& pattern);

// Adds to `found` the sample of a sweep's launch over `slice`.
void add_sample(Mismatches& found, std::span<const cl_uint> record, const Span& slice);

}  // namespace gpuvet::memory
