// Stretches of the memory under test.
#pragma once

#include "base/lists.hpp"
#include "base/quantity.hpp"
#include "device/opencl/cl.hpp"

namespace gpuvet::memory {

// Buffers are multiples of this.
inline constexpr std::uint64_t block_bytes = mib;

struct Span {
  cl::Buffer buffer;
  std::uint32_t buffer_number = 0;
  std::uint64_t offset = 0;  // in the buffer
  std::uint64_t size_bytes = 0;
  std::uint64_t region_offset = 0;
  std::uint64_t pattern_offset = 0;  // where its data belongs: region_offset, unless it was copied here

  [[nodiscard]] Span part(std::uint64_t from, std::uint64_t part_bytes) const {
    return {buffer, buffer_number, offset + from, part_bytes, region_offset + from, pattern_offset + from};
  }
};

using Spans = std::vector<Span>;

inline std::uint64_t total_bytes(const Spans& spans) { return sum_of(spans, &Span::size_bytes); }

// The parts of `spans` that lie between two offsets of the region.
inline Spans clip(const Spans& spans, std::uint64_t from, std::uint64_t to) {
  Spans parts;
  for (const Span& span : spans) {
    const std::uint64_t start = std::max(from, span.region_offset);
    const std::uint64_t end = std::min(to, span.region_offset + span.size_bytes);
    if (start < end) parts.push_back(span.part(start - span.region_offset, end - start));
  }
  return parts;
}

}  // namespace gpuvet::memory
