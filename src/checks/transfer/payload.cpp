#include "checks/transfer/payload.hpp"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpuvet::transfer {
namespace {

// A smaller window costs more launches, and a larger one more hashing on the host.
constexpr std::uint64_t window_bytes = 512 * kib;
// The kernels need a multiple of 16.
constexpr std::uint64_t window_step_bytes = 80;

// For a card, it writes past the host's caches where it can.
void copy_for([[maybe_unused]] Payload::Reader reader, cl_uint* to, const cl_uint* from,
              std::uint64_t size_bytes) {
#ifdef __SSE2__
  if (reader == Payload::Reader::card && reinterpret_cast<std::uintptr_t>(to) % sizeof(__m128i) == 0) {
    for (std::uint64_t word = 0; word < size_bytes / 4; word += 4) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + word),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + word)));
    }
    _mm_sfence();
    return;
  }
#endif
  std::memcpy(to, from, size_bytes);
}

}  // namespace

Payload::Payload(std::uint64_t seed, std::uint64_t size_bytes)
    : pattern_(memory::Pattern::random(seed)),
      size_bytes_(size_bytes),
      words_((std::min(size_bytes, window_bytes) + size_bytes / window_bytes * window_step_bytes) / 4) {
  for (std::size_t index = 0; index < words_.size(); ++index) words_[index] = pattern_.word(index);
}

Payload Payload::operator~() const {
  Payload inverse = *this;
  inverse.pattern_ = ~pattern_;
  for (cl_uint& word : inverse.words_) word = ~word;
  return inverse;
}

memory::Spans Payload::spans(const cl::Buffer& buffer) const {
  memory::Spans windows;
  for (std::uint64_t offset = 0; offset < size_bytes_; offset += window_bytes) {
    windows.push_back({.buffer = buffer,
                       .offset = offset,
                       .size_bytes = std::min(window_bytes, size_bytes_ - offset),
                       .region_offset = offset,
                       .pattern_offset = offset / window_bytes * window_step_bytes});
  }
  return windows;
}

void Payload::fill(void* to, Reader reader) const {
  for (const memory::Span& window : spans({})) {
    cl_uint* target = static_cast<cl_uint*>(to) + window.offset / 4;
    const cl_uint* source = &words_[window.pattern_offset / 4];
    copy_for(reader, target, source, window.size_bytes);
  }
}

memory::Mismatches Payload::compare(const void* data) const {
  memory::Mismatches found;
  for (const memory::Span& window : spans({})) {
    const cl_uint* actual = static_cast<const cl_uint*>(data) + window.offset / 4;
    const cl_uint* expected = &words_[window.pattern_offset / 4];
    if (std::memcmp(actual, expected, window.size_bytes) == 0) continue;
    for (std::uint64_t index = 0; index < window.size_bytes / 4; ++index) {
      const cl_uint word = actual[index];
      if (word == expected[index]) continue;
      found.add({.offset = window.offset + 4 * index, .expected = {expected[index]}, .actual = {word}});
    }
  }
  return found;
}

}  // namespace gpuvet::transfer
