#include "memory/sweeper.hpp"

#include <gtest/gtest.h>

#include "base/seed.hpp"
#include "memory/fault_sample.hpp"
#include "support/device.hpp"

namespace gpuvet::memory {
namespace {

struct Kernels : testing::TestWithParam<Geometry> {
  opencl::Device device = test::open_test_device();
  opencl::LaunchTracker tracker{device};
  Sweeper sweeper{device, tracker, GetParam()};
  // Poses as the place where a word's index passes 2^32.
  Span span{device.allocate(3 * mib), 0, mib, 2 * mib, 16 * gib - mib, 16 * gib - mib};

  [[nodiscard]] std::vector<cl_uint> words_of(const Pattern& pattern) const {
    std::vector<cl_uint> words(span.size_bytes / 4);
    for (std::size_t index = 0; index < words.size(); ++index)
      words[index] = pattern.word(span.pattern_offset / 4 + index);
    return words;
  }

  [[nodiscard]] bool holds(const Pattern& pattern) const {
    std::vector<cl_uint> words(span.size_bytes / 4);
    device.read(span.buffer, span.offset, span.size_bytes, words.data());
    return words == words_of(pattern);
  }
};

TEST_P(Kernels, WriteWhatTheHostComputes) {
  for (const Pattern& pattern :
       {Pattern::paired(1, 2), ~Pattern::rotating(4), Pattern::alternating(0x0f, 0xf0, 2),
        Pattern::alternating(0, 0xff, 8), Pattern::alternating(0x55, 0xaa, 32), Pattern::own_address(),
        Pattern::random(7), Pattern::random_block(7, mib), Pattern::background(2, 1),
        Pattern::background(7, 1), Pattern::modulo(9, 20, 3, 16), Pattern::modulo(9, 2, 1, 1),
        Pattern::modulo(9, 3, 2, 1)}) {
    sweeper.run({Operation::write, pattern}, {span});
    EXPECT_TRUE(holds(pattern));
    EXPECT_EQ(sweeper.run({.operation = Operation::invert, .pattern = pattern, .descending = true}, {span})
                  .tally.words,
              0);
    EXPECT_TRUE(holds(~pattern));
  }
}

TEST_P(Kernels, ModuloWritesLeaveTheRestAlone) {
  for (const std::uint32_t unit : {1, 2, 16}) {
    const Pattern pattern = Pattern::modulo(0x1234, 20, 7, unit);
    sweeper.run({Operation::write, Pattern::constant(0x1234)}, {span});
    sweeper.run({Operation::write_some, pattern, {~0U, 0}}, {span});
    EXPECT_TRUE(holds(pattern));
    sweeper.run({Operation::write_some, ~pattern, {0, 0}}, {span});
    EXPECT_TRUE(holds(Pattern::constant(~0x1234U)));
  }
}

TEST_P(Kernels, ExchangeMovesEveryWord) {
  sweeper.run({Operation::write, Pattern::random(1)}, {span});
  sweeper.run({.operation = Operation::exchange, .option = {0x5434, 0x4000}}, {span});
  EXPECT_TRUE(holds(Pattern::random(1).exchanged(0x54340)));
}

TEST_P(Kernels, TotalsAreExactFromOneWrongWordToAll) {
  const Pattern pattern = Pattern::random(3);
  for (const Operation operation : {Operation::verify, Operation::scatter, Operation::invert}) {
    for (const std::uint64_t one_in : {100'000, 50, 1}) {
      Rng rng(one_in);
      std::vector<cl_uint> words = words_of(pattern);
      Tally planted;
      for (std::size_t index = 0; index < words.size(); ++index) {
        if (rng.below(one_in) != 0) continue;
        const cl_uint wrong = words[index] ^ (index < words.size() / 2 ? rng.word() | 1 : ~0U);
        planted.add_word(span.region_offset + 4 * index, words[index], wrong);
        words[index] = wrong;
      }
      device.write(span.buffer, span.offset, span.size_bytes, words.data());
      const Mismatches found = sweeper.run({operation, pattern, {12345, 678}}, {span});
      EXPECT_EQ(found.tally.words, planted.words);
      EXPECT_EQ(found.tally.read_as_one, planted.read_as_one);
      EXPECT_EQ(found.tally.read_as_zero, planted.read_as_zero);
      EXPECT_EQ(found.tally.lowest_offset, planted.lowest_offset);
      EXPECT_EQ(found.tally.highest_offset, planted.highest_offset);
      ASSERT_FALSE(found.faults.empty());
      for (const Fault& fault : found.faults) {
        EXPECT_EQ(fault.actual.bits, words.at((fault.offset - span.offset) / 4));
        EXPECT_NE(fault.actual, fault.expected);
      }
    }
  }
}

TEST_P(Kernels, TheSampleHasOnlyWrongWordsAndReachesOverTheWholeLaunch) {
  const Pattern pattern = Pattern::random(3);
  for (const std::size_t step : {3, 1024, 65536}) {
    std::vector<cl_uint> words = words_of(pattern);
    for (std::size_t index = 0; index < words.size(); index += step) words[index] ^= 1;
    device.write(span.buffer, span.offset, span.size_bytes, words.data());
    std::set<std::uint64_t> quarters;
    sweeper.run({Operation::verify, pattern}, {span}, [&](const Batch& batch) {
      for (const std::uint64_t offset : batch.found.sampled_offsets) {
        EXPECT_EQ((offset - span.region_offset) % (4 * step), 0U);
        quarters.insert((offset - span.region_offset) / (span.size_bytes / 4));
      }
    });
    EXPECT_EQ(quarters, (std::set<std::uint64_t>{0, 1, 2, 3})) << step;
  }
}

TEST(FaultSample, KeepsOneAddressOfABlockAndBlocksFromAllOver) {
  FaultSample sample;
  for (std::uint64_t offset = 0; offset < mib; offset += 256) sample.offer(offset);
  EXPECT_EQ(sample.offsets().size(), 1U);
  for (std::uint64_t offset = 0; offset < 8 * gib; offset += mib) sample.offer(offset);
  EXPECT_EQ(sample.offsets().size(), FaultSample::limit);
  EXPECT_NEAR(std::ranges::count_if(sample.offsets(), [](std::uint64_t offset) { return offset >= 4 * gib; }),
              128, 32);
}

INSTANTIATE_TEST_SUITE_P(Geometries, Kernels, testing::Values(Geometry{}, Geometry{32, 8, 8, 8}),
                         [](const auto& geometry) { return std::to_string(geometry.param.group_size); });

}  // namespace
}  // namespace gpuvet::memory
