// Faults of many cells, on a modelled memory. bench/detection.py plants the same shapes under the program.
#include <random>

#include "analysis/built_run.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint64_t modelled_bytes = 64 * kib;

// What a word reads as, where `data` was written.
using Defect = std::function<std::uint32_t(std::uint64_t offset, std::uint32_t data)>;

// A march and eight backgrounds, each with a pattern and its complement. Like a launch, a sweep lists 16
// words.
BuiltRun swept(const Defect& defect) {
  BuiltRun card{.tested_bytes = modelled_bytes};
  for (const auto& [name, sweeps] : {std::pair{"memory.march", 4}, {"memory.backgrounds", 16}}) {
    CheckResult& check = card.ran(name);
    check.metrics.verified_bytes = sweeps * modelled_bytes;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      std::mt19937 pattern(sweep / 2);
      const std::size_t room = check.faults.size() + 16;
      for (std::uint64_t offset = 0; offset < modelled_bytes; offset += 4) {
        const std::uint32_t data = sweep % 2 == 0 ? pattern() : ~pattern();
        if (const std::uint32_t read = defect(offset, data); read != data)
          BuiltRun::spoil(check, offset, data, read);
        if (check.faults.size() > room) check.faults.pop_back();
      }
    }
  }
  return card;
}

// The bits of `mask` read as 0 in the words that `is_bad` picks.
Defect zeros_in(std::uint32_t mask, const std::function<bool(std::uint64_t)>& is_bad) {
  return [=](std::uint64_t offset, std::uint32_t data) { return is_bad(offset) ? data & ~mask : data; };
}

// About one word in `count`, in no order.
bool is_one_in(std::uint64_t count, std::uint64_t offset) {
  return std::hash<std::string>()(std::to_string(offset)) % count == 0;
}

TEST(Shapes, ASoundMemoryHasNoFinding) {
  EXPECT_THAT(swept([](auto, auto data) { return data; }).findings(), testing::IsEmpty());
}

TEST(Shapes, AByteLaneIsNamedWithItsDirectionAndWhetherEveryWordHasIt) {
  EXPECT_THAT(swept([](auto, auto data) { return data & ~0xff00U; }).told(),
              says("bit-lane", "bits 8 to 15 of every word read as 0", "byte lane"));
  for (const std::uint64_t chips : {2, 12}) {
    EXPECT_THAT(swept(zeros_in(0xff00, [=](auto offset) { return is_one_in(chips, offset / 32); })).told(),
                says("bit-lane", "bits 8 to 15 of many words read as 0"));
  }
}

TEST(Shapes, EachDataLineIsNamedWithItsOwnDirection) {
  const Finding finding =
      swept([](auto, auto data) { return ((data & ~0x8U) | 0x100200U) ^ 0x40000000U; }).told();
  EXPECT_THAT(finding,
              says("bit-lane", "bit 3 of every word reads as 0", "bits 9 and 20 of every word read as 1",
                   "bit 30 of many words reads wrongly both ways"));
  EXPECT_THAT(finding.message, Not(HasSubstr("byte")));
}

TEST(Shapes, ErrorsInAllBitsAreNoLinesEvenWhereSomeBitsAreWorse) {
  std::mt19937 dice(1);
  const Defect noise = [&](auto, std::uint32_t data) {
    return dice() % 40 == 0 ? data ^ (1U << (dice() % 2 == 0 ? dice() % 2 : dice() % 32)) : data;
  };
  EXPECT_THAT(swept(noise).told(), says("wrong-data", "no single cause"));
}

TEST(Shapes, AFewStuckCellsAreEachNamed) {
  const BuiltRun card = swept([](std::uint64_t offset, std::uint32_t data) {
    return offset == 0x40 ? data | 4 : offset == 0x9000 || offset == 0xa004 ? data & ~0x80U : data;
  });
  EXPECT_THAT(card.told(), says("stuck-cell", "3 cells", "bit 2 of buffer 0 offset 0x40 is stuck at 1",
                                "bit 7 of buffer 0 offset 0x9000 is stuck at 0", "offset 0xa004 "));
  for (const auto& [offset, wrong] : {std::pair{0x9000U, 0x100U}, {0xb000U, 0x80U}}) {
    BuiltRun with_unlisted = card;
    with_unlisted.checks[1].tally.add_word(offset, wrong, 0);
    EXPECT_THAT(with_unlisted.told(), says("wrong-data"));
  }
}

TEST(Shapes, CellsThatFailOnlyAtTimesAreNeitherStuckNorLines) {
  const Defect weak = [](std::uint64_t offset, std::uint32_t data) {
    return (offset == 0x40 || offset == 0x9000) && (data & 0x1000) != 0 ? data & ~3U : data;
  };
  EXPECT_THAT(swept(weak).told(), says("wrong-data"));
}

TEST(Shapes, OnlyACardThatCanRetireMemoryIsToldTo) {
  BuiltRun card = swept(zeros_in(1, [](auto offset) { return offset == 64; }));
  EXPECT_THAT(card.told(), says("stuck-cell"));
  EXPECT_THAT(card.told().next_step, Not(HasSubstr("ECC")));
  card.info.ecc = true;
  EXPECT_THAT(card.told().next_step, HasSubstr("row remapping"));
}

TEST(Shapes, ADenseBlockIsNamedWithItsPlaceAndSize) {
  for (const std::uint32_t mask : {0x10U, ~0U}) {
    EXPECT_THAT(swept(zeros_in(mask, [](auto offset) { return offset / 2048 == 5; })).told(),
                says("bad-block", "2 KiB", "0x2800 to 0x2ffc"));
  }
}

TEST(Shapes, TwoBlocksOrOneBurstOfErrorsAreNoBlock) {
  EXPECT_THAT(
      swept(zeros_in(~0U, [](auto offset) { return offset / 256 == 5 || offset / 256 == 30; })).told(),
      says("wrong-data"));
  int left = 512;
  EXPECT_THAT(swept(zeros_in(~0U, [&](auto offset) { return offset / 2048 == 5 && left-- > 0; })).told(),
              says("wrong-data"));
}

TEST(Shapes, ARegularStrideIsNamed) {
  for (const std::uint64_t width : {4, 32}) {
    EXPECT_THAT(swept(zeros_in(~0U, [=](auto offset) { return (offset + 64) % 1024 < width; })).told(),
                says("bad-stride", "every 1 KiB", "64 places"))
        << width;
  }
}

TEST(Shapes, AStrideIsNotGivenAsCertainFromThreePlaces) {
  EXPECT_THAT(swept(zeros_in(~0U, [](auto offset) { return offset % 1024 < 32; })).told().message,
              HasSubstr("seem"));
  EXPECT_THAT(swept(zeros_in(~0U, [](auto offset) { return offset % 1024 < 4; })).told().message,
              Not(HasSubstr("seem")));
}

TEST(Shapes, AStrideOfTheListAloneIsNotNamed) {
  BuiltRun card = swept(zeros_in(~0U, [](auto offset) { return offset % 1024 == 0; }));
  for (int read = 0; read < 2 * 64; ++read) card.checks[0].tally.add_word(512 + 1024 * (read % 63), ~0U, 0);
  EXPECT_THAT(card.told(), says("wrong-data"));
  EXPECT_THAT(
      swept(zeros_in(~0U, [](auto offset) { return offset % 1024 == 0 && is_one_in(8, offset); })).told(),
      says("wrong-data"));
}

TEST(Shapes, WhatIsWrongBesideALaneIsASecondCause) {
  const auto beside_lane = [](const Defect& other) {
    return swept([&](auto offset, auto data) { return other(offset, data) & ~0xff00U; }).findings();
  };
  const auto lane = says("bit-lane", "bits 8 to 15 of every word");
  EXPECT_THAT(beside_lane(zeros_in(8, [](auto offset) { return offset == 0x9000; })),
              ElementsAre(lane, says("stuck-cell", "bit 3 read as 0")));
  int left = 3;
  EXPECT_THAT(beside_lane(zeros_in(8, [&](auto offset) { return offset == 0x9000 && left-- > 0; })),
              ElementsAre(lane, says("wrong-data", "bit 3")));
  EXPECT_THAT(beside_lane(zeros_in(~0U, [](auto offset) { return offset / 256 == 9; })),
              ElementsAre(lane, says("wrong-data", "bits 0 to 7 and 16 to 31")));
}

}  // namespace
}  // namespace gpuvet::test
