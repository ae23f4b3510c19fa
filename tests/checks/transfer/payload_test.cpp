#include "checks/transfer/payload.hpp"

#include <gtest/gtest.h>

namespace gpuvet::transfer {
namespace {

TEST(Payload, TheHostFillsWhatTheSpansDescribeAtAnyAlignment) {
  const Payload payload = ~Payload(7, 2 * mib + 256 * kib);
  for (const std::size_t skew : {0, 1}) {
    std::vector<cl_uint> words(skew + payload.size_bytes() / 4 + 1);
    payload.fill(&words[skew]);
    std::size_t right = 0;
    for (const memory::Span& span : payload.spans({})) {
      for (std::size_t index = 0; index < span.size_bytes / 4; ++index) {
        right +=
            words[skew + span.offset / 4 + index] == payload.pattern().word(span.pattern_offset / 4 + index);
      }
    }
    EXPECT_EQ(right, payload.size_bytes() / 4);
    EXPECT_EQ(words.back(), 0);
  }
}

TEST(Payload, TheHostFindsTheFirstAndTheLastBit) {
  const Payload payload(7, 2 * mib);
  std::vector<cl_uint> words(payload.size_bytes() / 4);
  payload.fill(words.data());
  EXPECT_EQ(payload.compare(words.data()).tally.words, 0);
  words.front() ^= 1;
  words.back() ^= 1U << 31;
  const Tally tally = payload.compare(words.data()).tally;
  EXPECT_EQ(tally.bits(), 2);
  EXPECT_EQ(tally.lowest_offset, 0);
  EXPECT_EQ(tally.highest_offset, 2 * mib - 4);
}

TEST(Payload, AMibInAnotherOnesPlaceIsWrong) {
  const Payload payload(7, 2 * mib);
  std::vector<cl_uint> words(payload.size_bytes() / 4);
  payload.fill(words.data());
  std::copy_n(words.begin(), mib / 4, words.begin() + mib / 4);
  const memory::Mismatches found = payload.compare(words.data());
  EXPECT_EQ(found.tally.words, mib / 4);
  EXPECT_EQ(found.faults.size(), listed_fault_limit);
}

}  // namespace
}  // namespace gpuvet::transfer
