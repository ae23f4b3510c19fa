// The judgement of fingerprints: simulated ones, and those that `bench_channel --record` took on an H200.
#include "analysis/channel.hpp"

#include <fstream>
#include <sstream>

#include "analysis/built_run.hpp"
#include "base/seed.hpp"

namespace gpuvet::test {
namespace {

using enum ChannelExtent;
using testing::HasSubstr;
using testing::Not;

// A card with 12 chips of 3 slices each, and 16 units. A chip's slices lie near each other.
struct SimulatedSlices {
  static constexpr std::uint64_t slices = 36;

  Rng rng{1};
  std::uint64_t noise_cycles = 3;

  Fingerprint behind(std::uint64_t slice) {
    Fingerprint taken;
    for (std::uint64_t unit = 0; unit < 16; ++unit) {
      const std::uint64_t cycles =
          250 + derive_seed(slice / 3, unit) % 200 + derive_seed(slice + 99, unit) % 20;
      taken.first.push_back(cycles + rng.below(noise_cycles));
      taken.second.push_back(cycles + rng.below(noise_cycles));
    }
    return taken;
  }

  // Behind the first slices, but for that percentage of strays.
  Fingerprints draw(std::size_t count, std::uint64_t first_slices, std::uint64_t stray_percent = 0) {
    Fingerprints drawn;
    while (drawn.size() < count)
      drawn.push_back(behind(rng.below(rng.below(100) < stray_percent ? slices : first_slices)));
    return drawn;
  }

  ChannelEvidence evidence(std::size_t count, std::uint64_t first_slices, std::uint64_t stray_percent = 0) {
    const Fingerprints faulty = draw(count, first_slices, stray_percent);
    return compare_fingerprints(faulty, draw(512, slices));
  }
};

std::optional<ChannelExtent> extent_shown_by(const ChannelEvidence& evidence, const Health& health = {}) {
  const std::optional<ChannelJudgement> judgement = judge_channel(evidence, health);
  return judgement ? std::optional(judgement->extent) : std::nullopt;
}

TEST(Channel, FaultsOfOneChipAreOnePartOfItsShare) {
  SimulatedSlices card;
  for (const std::size_t count : {8, 20, 200}) {
    const ChannelJudgement judgement = judge_channel(card.evidence(count, 3), {}).value();
    EXPECT_EQ(judgement.extent, one_part) << count;
    EXPECT_NEAR(judgement.share, 1.0 / 12, 0.04) << count;
  }
  EXPECT_EQ(extent_shown_by(card.evidence(100, 3, 10)), one_part) << "a few stray faults";
}

TEST(Channel, FaultsAtRandomAreNeverOnePartAndManyAreSpread) {
  SimulatedSlices card;
  for (std::size_t trial = 0; trial < 200; ++trial)
    EXPECT_EQ(extent_shown_by(card.evidence(8 + trial % 24, SimulatedSlices::slices)), std::nullopt) << trial;
  EXPECT_EQ(extent_shown_by(card.evidence(200, SimulatedSlices::slices)), spread);
}

TEST(Channel, TheChanceIsThatOfSoManyLikenesses) {
  // Six of seven, each by a chance of a tenth.
  const ChannelJudgement judgement =
      judge_channel({.random_addresses = 999, .as_alike = {9, 99, 9, 900, 49, 99, 9}}, {}).value();
  EXPECT_DOUBLE_EQ(judgement.share, 0.1);
  EXPECT_NEAR(judgement.chance, 7 * 0.9e-6 + 1e-7, 1e-12);
}

TEST(Channel, ThinOrMixedEvidenceSaysNothing) {
  SimulatedSlices card;
  EXPECT_EQ(extent_shown_by(card.evidence(7, 1)), std::nullopt) << "too few";
  EXPECT_EQ(extent_shown_by(card.evidence(200, 18)), std::nullopt) << "half of the chips";
  EXPECT_EQ(extent_shown_by(card.evidence(200, 3, 50)), std::nullopt) << "one chip, and as many strays";
  EXPECT_EQ(extent_shown_by({.as_alike = std::vector<std::uint32_t>(50)}), std::nullopt) << "no random ones";
  card.noise_cycles = 1000;
  EXPECT_EQ(extent_shown_by(card.evidence(200, 3)), std::nullopt) << "blurred";
}

TEST(Channel, ASharedCardIsNotJudged) {
  const ChannelEvidence evidence = SimulatedSlices().evidence(50, 3);
  EXPECT_EQ(extent_shown_by(evidence, {.shared = false}), one_part);
  EXPECT_EQ(extent_shown_by(evidence, {.shared = true}), std::nullopt);
  EXPECT_EQ(extent_shown_by(evidence, {.properties = {.is_partition = true}}), std::nullopt);
}

// A line has a kind of address, and then both readings of each unit.
std::map<std::string, Fingerprints> recorded_fingerprints() {
  std::map<std::string, Fingerprints> by_kind;
  std::ifstream file(GPUVET_SOURCE_DIR "/tests/analysis/h200_fingerprints.txt");
  for (std::string line, kind; std::getline(file, line);) {
    std::istringstream words(line);
    words >> kind;
    Fingerprint& one = by_kind[kind].emplace_back();
    for (std::uint32_t first = 0, second = 0; words >> first >> second;) {
      one.first.push_back(first);
      one.second.push_back(second);
    }
  }
  return by_kind;
}

TEST(Channel, OnARealCardContendingAddressesAreOnePartAndOthersAreNot) {
  const std::map<std::string, Fingerprints> recorded = recorded_fingerprints();
  const Fingerprints& all_random = recorded.at("random");
  const Fingerprints random(all_random.begin() + 64, all_random.end());
  const auto extent_of = [&](const Fingerprints& faulty) {
    return extent_shown_by(compare_fingerprints(faulty, random));
  };
  EXPECT_EQ(extent_of(recorded.at("light")), one_part);
  EXPECT_EQ(extent_of(recorded.at("heavy")), one_part);
  EXPECT_NE(extent_of(recorded.at("stride")), one_part);
  EXPECT_EQ(extent_of({all_random.begin(), all_random.begin() + 64}), spread);
}

// 100 words far apart, with those bits wrong.
BuiltRun with_scattered_errors(std::optional<ChannelExtent> extent, std::optional<std::uint32_t> bits = {}) {
  BuiltRun card;
  CheckResult& march = card.ran("memory.march");
  Rng rng(1);
  for (int word = 0; word < 100; ++word)
    BuiltRun::spoil(march, 4 * rng.below(gib), 0, bits.value_or(rng.word()));
  card.channel = Channel{{.as_alike = std::vector<std::uint32_t>(99)}};
  if (extent) card.channel->judgement = {*extent, 0.04, 1e-7};
  return card;
}

TEST(Channel, ErrorsWithNoOtherShapeAreNamedByTheirChannel) {
  EXPECT_THAT(with_scattered_errors(one_part).told(), says("bad-channel", "100 faulty", "4%", "million"));
  EXPECT_THAT(with_scattered_errors(spread).told(), says("wrong-data", "spread", "memory clock"));
  EXPECT_THAT(with_scattered_errors(std::nullopt).told(), says("wrong-data"));
  EXPECT_THAT(with_scattered_errors(std::nullopt).told().message, Not(HasSubstr("chip")));
}

TEST(Channel, ABadLineKeepsItsNameAndGainsItsChannel) {
  EXPECT_THAT(with_scattered_errors(one_part, 0x100).told(), says("bit-lane", "bit 8", "one chip", "4%"));
}

TEST(Channel, TheClockIsNotSuspectedOfAStuckCell) {
  BuiltRun card;
  card.failed("memory.march", 2);
  card.channel = with_scattered_errors(spread).channel;
  EXPECT_THAT(card.told(), says("stuck-cell"));
  EXPECT_THAT(card.told().message, Not(HasSubstr("clock")));
}

}  // namespace
}  // namespace gpuvet::test
