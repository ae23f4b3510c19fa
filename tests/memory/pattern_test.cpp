#include "memory/pattern.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/quantity.hpp"

namespace gpuvet::memory {
namespace {

TEST(Pattern, BackgroundsSeparateEveryPairOfBitsInASector) {
  const auto bit_of = [](const Pattern& pattern, unsigned bit) {
    return (pattern.word(4096 + bit / 32) >> (bit % 32)) & 1;
  };
  for (unsigned first = 0; first < 256; ++first) {
    for (unsigned second = 0; second < first; ++second) {
      bool separated = false;
      for (std::uint32_t number = 0; number < 8; ++number) {
        const Pattern pattern = Pattern::background(number, number + 5);
        separated = separated || bit_of(pattern, first) != bit_of(pattern, second);
      }
      ASSERT_TRUE(separated) << first << " and " << second;
    }
  }
}

TEST(Pattern, AlternatingBytesChangeAfterEachRun) {
  for (std::uint32_t run = 1; run <= 32; run *= 2) {
    const Pattern pattern = Pattern::alternating(0x0f, 0xa5, run);
    for (std::uint32_t byte = 0; byte < 128; ++byte) {
      EXPECT_EQ(pattern.word(byte / 4) >> byte % 4 * 8 & 0xff, byte / run % 2 == 0 ? 0x0f : 0xa5) << run;
    }
  }
}

TEST(Pattern, OwnAddressHoldsTheWhole64BitOffset) {
  const std::uint64_t offset = 100 * gib + 8;
  const Pattern pattern = Pattern::own_address();
  EXPECT_EQ(pattern.word(offset / 4) | std::uint64_t{pattern.word(offset / 4 + 1)} << 32, offset);
}

TEST(Pattern, ModuloKeepsItsPeriodBeyond32Bits) {
  EXPECT_TRUE(rc::check([](std::uint32_t word) {
    const auto modulus = *rc::gen::inRange(2U, 100U);
    const auto shift = *rc::gen::inRange(0U, modulus);
    const auto index = (std::uint64_t{1} << 32) + *rc::gen::arbitrary<std::uint32_t>();
    RC_ASSERT(Pattern::modulo(word, modulus, shift, 16).word(index) ==
              (index / 16 % modulus == shift ? word : ~word));
  }));
}

// Coupling inside a slice is found only as often as two bits are seen in each relation.
TEST(Pattern, AnyTwoNearbyRandomBitsAgreeHalfTheTime) {
  constexpr int seeds = 2000;
  std::array<std::array<int, 256>, 256> differences{};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    std::array<std::uint32_t, 8> words{};
    for (std::uint64_t index = 0; index < 8; ++index)
      words[index] = Pattern::random(seed * 0x9e3779b97f4a7c15).word(index);
    for (unsigned first = 0; first < 256; first += 3) {
      for (unsigned second = 0; second < first; ++second) {
        differences[first][second] += static_cast<int>(
            ((words[first / 32] >> (first % 32)) ^ (words[second / 32] >> (second % 32))) & 1);
      }
    }
  }
  for (unsigned first = 0; first < 256; first += 3) {
    for (unsigned second = 0; second < first; ++second) {
      ASSERT_NEAR(differences[first][second], seeds / 2.0, 150) << first << " and " << second;
    }
  }
}

}  // namespace
}  // namespace gpuvet::memory
