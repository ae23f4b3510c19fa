// The data of one transfer, which the host and the device can each make and verify.
#pragma once

#include "memory/record.hpp"

namespace gpuvet::transfer {

// Each half MiB is a window on the same random words, a little further along than the last. So the host only
// copies and compares, at the speed of its memory, and yet words that are a power of two apart are unrelated.
class Payload {
 public:
  // The size is a multiple of 256 KiB.
  Payload(std::uint64_t seed, std::uint64_t size_bytes);

  Payload operator~() const;

  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

  // For the device: `buffer` holds the payload when these spans of it hold the pattern.
  [[nodiscard]] const memory::Pattern& pattern() const { return pattern_; }
  [[nodiscard]] memory::Spans spans(const cl::Buffer& buffer) const;

  // For the host. A card that must take lines from the host's caches measures them, and not the link, so data
  // that a card will read is written past them. Data that the driver will copy is best left in them.
  enum class Reader { card, driver };
  void fill(void* to, Reader reader = Reader::card) const;
  [[nodiscard]] memory::Mismatches compare(const void* data) const;

 private:
  memory::Pattern pattern_;
  std::uint64_t size_bytes_;
  std::vector<cl_uint> words_;  // the start of the pattern, as far as the last window reaches
};

}  // namespace gpuvet::transfer
