#include "fleet/reports/merge.hpp"

#include <gmock/gmock.h>

#include <random>

#include "analysis/causes.hpp"
#include "fleet/reports/sample_fleet.hpp"
#include "fleet/reports/summary.hpp"
#include "fleet/slurm/hosts.hpp"

namespace gpuvet::test {
namespace {

using Lines = std::vector<std::string>;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<fleet::Entry> entries_of(const std::vector<Report>& reports) {
  std::vector<fleet::Entry> entries;
  for (const Report& report : reports) {
    for (const fleet::Entry& entry : fleet::summarise(report, std::to_string(entries.size())))
      entries.push_back(entry);
  }
  return entries;
}

// "STATE HOST/CARD CODE..." for each entry that has something to say, in order.
Lines flagged(const std::vector<Report>& reports, const fleet::Expectations& expected = {}) {
  Lines lines;
  for (const fleet::Entry& entry : fleet::merge(entries_of(reports), expected).entries) {
    if (entry.state == fleet::State::pass && entry.findings.empty()) continue;
    lines.push_back(fmt::format("{} {}", name_of(entry.state), entry.host));
    if (entry.card) lines.back() += fmt::format("/{}", entry.card->index);
    for (const Finding& finding : entry.findings) lines.back() += " " + finding.code;
  }
  return lines;
}

TEST(Merge, TheWorstComeFirst) {
  Report one = sample_node("a", 16);
  scale_memory_rate(one, 0, 0.9);
  one.devices[1].checks[1].metrics.flops_per_second.value() *= 0.7;
  one.devices[2].health.celsius->highest = 80;
  one.devices[3].info.driver = "1.1";
  one.devices[4].health.properties.vbios = "95.00";
  give_finding(one, 5, cause::busy);
  give_finding(one, 6, cause::wrong_data);
  EXPECT_THAT(flagged({one}, {.hosts = {"a", "b"}}),
              ElementsAre("fail a/6 wrong-data", "missing b missing-host", "inconclusive a/5 memory-busy",
                          "warning a/1 slow", "warning a/0 slow", "warning a/2 hot",
                          "warning a/3 driver-stray", "warning a/4 vbios-stray"));
}

TEST(Merge, AUniformFleetFlagsNoSmallGapAndNoFastOrCoolCard) {
  Report one = sample_node("a", 16);
  scale_memory_rate(one, 0, 0.95);
  scale_memory_rate(one, 1, 1.3);
  one.devices[2].health.celsius->highest = 72;
  one.devices[3].health.celsius->highest = 35;
  EXPECT_THAT(flagged({one}), IsEmpty());
}

TEST(Merge, AHostLinkIsJudgedCloselyOnlyOnItsOwnNumaNode) {
  const auto flagged_at = [](double share, std::optional<std::uint32_t> numa_node) {
    Report one = sample_node("a", 8);
    for (DeviceReport& device : one.devices) {
      device.numa_node = numa_node;
      device.checks.push_back(
          {.name = "transfer.pinned",
           .status = Status::pass,
           .passes = 1,
           .metrics = {.bytes_per_second = device.info.index == 3 ? share * 55e9 : 55e9}});
    }
    restore_traits(one, traits_of);
    return flagged({one});
  };
  EXPECT_THAT(flagged_at(0.5, 1), ElementsAre("warning a/3 slow"));
  EXPECT_THAT(flagged_at(0.85, 1), IsEmpty());
  EXPECT_THAT(flagged_at(0.5, std::nullopt), IsEmpty());
}

TEST(Merge, AWideSpreadWidensTheAllowance) {
  Report one = sample_node("a", 9);
  for (std::size_t card = 0; card < 9; ++card)
    scale_memory_rate(one, card, 0.88 + 0.03 * static_cast<double>(card));
  EXPECT_THAT(flagged({one}), IsEmpty());
}

TEST(Merge, OnlyTheSlowCardStandsOutOfNoise) {
  Report one = sample_node("a", 2000);
  std::mt19937 random(1);
  std::normal_distribution noise(1.0, 0.01);
  for (std::size_t card = 0; card < 2000; ++card) scale_memory_rate(one, card, noise(random));
  scale_memory_rate(one, 77, 0.9);
  EXPECT_THAT(flagged({one}), ElementsAre("warning a/77 slow"));
}

TEST(Merge, AmdsModelsOfOneNameAreToldApartByTheirDefaultPowerLimit) {
  const auto flagged_with = [](double default_watts) {
    Report one = sample_node("a", 8);
    for (DeviceReport& device : one.devices) {
      device.info.vendor = "Advanced Micro Devices, Inc.";
      device.health.properties.default_limit_watts = 1400;
    }
    one.devices[3].health.properties.default_limit_watts = default_watts;
    one.devices[3].health.limit_watts = 1000;
    one.devices[3].checks[1].metrics.flops_per_second.value() *= 0.8;
    return flagged({one});
  };
  EXPECT_THAT(flagged_with(1000), IsEmpty());
  EXPECT_THAT(flagged_with(1400), ElementsAre("warning a/3 slow"));
}

TEST(Merge, OnlyLikeIsComparedWithLike) {
  using Change = void (*)(Report&);
  for (const Change change : std::vector<Change>{
           [](Report& other) { other.devices[0].info.name = "Lesser GPU"; },
           [](Report& other) { other.devices[0].info.compute_units = 7; },
           [](Report& other) { other.devices[0].info.ecc = true; },
           [](Report& other) { other.plan.level = Level::standard; },
           [](Report& other) { other.plan.memory.bytes = gib; },
           [](Report& other) {
             other.plan.steps = {{.check = "burn.power", .settings = {{"load", "fp64"}}}};
           },
           [](Report& other) { other.devices[0].checks[0].seconds = Seconds(0.1); },
           [](Report& other) { other.devices[0].checks[0].traits = traits_of("transfer.pinned"); }}) {
    Report other = sample_node("b", 1);
    scale_memory_rate(other, 0, 0.5);
    other.plan.seed = 9;
    EXPECT_THAT(flagged({sample_node("a"), other}), ElementsAre("warning b/0 slow"));
    change(other);
    EXPECT_THAT(flagged({sample_node("a"), other}), testing::Each(testing::EndsWith("-stray")));
  }
}

TEST(Merge, ARunThatSkippedCasesHasOtherSettings) {
  Report whole = sample_node("a");
  whole.plan.steps = {{.check = "api.fill"}};
  Report other = sample_node("b", 1);
  other.plan.steps = whole.plan.steps;
  scale_memory_rate(other, 0, 0.5);
  EXPECT_THAT(flagged({whole, other}), ElementsAre("warning b/0 slow"));
  other.plan.steps[0].skipped_cases = {"pattern.1"};
  EXPECT_THAT(flagged({whole, other}), testing::Each(testing::EndsWith("-stray")));
}

TEST(Merge, TheSettingsOfABurnAreNotNamedAfterTheLevel) {
  Report run = sample_node("a");
  const auto settings = [&] { return entries_of({run}).at(0).card.value().settings; };
  run.plan.steps = {{.check = "burn.power", .settings = {{"time", Seconds(60)}}}};
  run.plan.steps[0].traits.heats = true;
  EXPECT_THAT(settings(), testing::StartsWith("burn "));
  EXPECT_THAT(entries_of({run}).at(0).card.value().conditions, testing::StartsWith("quick "))
      << "as in the baselines that users have stored";
  run.plan.steps.push_back({.check = "api.fill"});
  EXPECT_THAT(settings(), testing::StartsWith("quick "));
}

TEST(Merge, ShortRunsChosenLoadsAndSmallGroupsAreNotJudged) {
  Report one = sample_node("a", 8);
  one.seconds = Seconds(5);
  one.devices[0].health.celsius->highest = 90;
  one.devices[1].checks[1].metrics.loads_tried = 5;
  one.devices[2].checks[1].seconds = Seconds(1);
  for (const std::size_t card : {1, 2}) one.devices[card].checks[1].metrics.flops_per_second.value() /= 10;
  EXPECT_THAT(flagged({one}), IsEmpty());
  Report few = sample_node("a", 3);
  scale_memory_rate(few, 0, 0.5);
  EXPECT_THAT(flagged({few}), IsEmpty());
}

TEST(Merge, AnEvenSplitOfDriversHasNoStray) {
  Report one = sample_node("a");
  one.devices[0].info.driver = one.devices[1].info.driver = "1.1";
  EXPECT_THAT(flagged({one}), IsEmpty());
}

TEST(Merge, ABaselineGoesByUuidElseByModel) {
  Report before = sample_node("a", 8);
  scale_memory_rate(before, 0, 0.8);
  Report moved = sample_node("a", 2);
  moved.host.name = "b";
  scale_memory_rate(moved, 0, 0.8);  // as it always was
  scale_memory_rate(moved, 1, 0.8);
  Report fresh = sample_node("c", 1);
  scale_memory_rate(fresh, 0, 0.8);
  EXPECT_THAT(flagged({moved, fresh}, {.baseline = entries_of({before})}),
              ElementsAre("warning c/0 slow-against-baseline", "warning b/1 slow-against-baseline"));
}

TEST(Merge, ABaselineShowsALostCardAndSaysWhenItFitsNothing) {
  Report before = sample_node("a");
  EXPECT_THAT(flagged({sample_node("a", 3)}, {.baseline = entries_of({before})}),
              ElementsAre("warning a fewer-cards"));
  before.plan.level = Level::thorough;
  EXPECT_THAT(flagged({sample_node("a")}, {.baseline = entries_of({before})}),
              ElementsAre("inconclusive  baseline-unused"));
}

TEST(Merge, ARehearsalIsNeitherABadCardNorAGoodOne) {
  Report rehearsal = sample_node("a", 1);
  rehearsal.plan.injection = Injection::bit_flip;
  rehearsal.started = "2026";
  give_finding(rehearsal, 0, cause::wrong_data);
  EXPECT_THAT(flagged({rehearsal}), ElementsAre("rehearsal a/0 injected"));
  EXPECT_EQ(fleet::merge(entries_of({rehearsal}), {}).verdict, Verdict::inconclusive);
  EXPECT_THAT(flagged({rehearsal, sample_node("a", 1)}), ElementsAre("pass a/0 repeated"));
}

TEST(Merge, ALaterPassReplacesADoubtButNeverAFailure) {
  Report earlier = sample_node("a", 2);
  give_finding(earlier, 0, cause::busy);
  give_finding(earlier, 1, cause::wrong_data);
  Report later = sample_node("a", 2);
  later.started = "2025-06-01T00:00:00Z";
  const Lines wanted{"fail a/1 wrong-data repeated", "pass a/0 repeated"};
  EXPECT_EQ(flagged({earlier, later}), wanted);
  EXPECT_EQ(flagged({later, earlier}), wanted);
}

TEST(Merge, AReportFromTheFutureTakesThePlaceOfNoOther) {
  Report doubt = sample_node("a", 1);
  give_finding(doubt, 0, cause::busy);
  Report ahead = sample_node("a", 1);
  ahead.started = "2999-01-01T00:00:00Z";
  EXPECT_THAT(flagged({doubt, ahead}),
              ElementsAre("inconclusive a/0 memory-busy repeated", "warning a future-date"));
}

TEST(Merge, AUuidOnTwoHostsIsTwoCards) {
  Report other = sample_node("a");
  other.host.name = "b";
  const fleet::Overview overview = fleet::merge(entries_of({sample_node("a"), other}), {});
  EXPECT_EQ(overview.entries.size(), 8);
  EXPECT_THAT(overview.notes.back(), testing::HasSubstr("a-0"));
}

TEST(Merge, WhatBefellARunOrProvesNothingIsNoPass) {
  Report short_of_cards = sample_node("a");
  short_of_cards.findings = {make_finding(cause::missing_device, "4 of 8.")};
  Report stopped = sample_node("b");
  stopped.signal = 15;
  Report unproved = sample_node("d", 1);
  unproved.devices[0].checks.clear();
  EXPECT_THAT(flagged({short_of_cards, stopped, sample_node("c", 0), unproved}),
              ElementsAre("fail a missing-device", "inconclusive b interrupted", "inconclusive c no-device",
                          "inconclusive d/0 inconsistent"));
  EXPECT_EQ(fleet::merge({}, {}).verdict, Verdict::inconclusive);
}

TEST(Hosts, RangesExpandAsInSlurm) {
  EXPECT_THAT(fleet::expand_hosts("gpu[08-10,7],r[1-2]n[1,3]-ib login # spare[1\r\nn[9-10]"),
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu7", "r1n1-ib", "r1n3-ib", "r2n1-ib", "r2n3-ib",
                          "login", "n9", "n10"));
  for (const char* list :
       {"", "a[", "a]", "a[]", "a[2-1]", "a[x]", "a[[1]]", "a[1-4000000000]", "a[1-2000][1-2000]"}) {
    EXPECT_THROW(fleet::expand_hosts(list), UsageError) << list;
  }
}

TEST(Hosts, CaseAndALoneDomainDoNotCount) {
  EXPECT_THAT(fleet::absent_hosts({"A", "b.site", "c.east", "d", "d"}, {"a.site", "b", "c.west"}),
              ElementsAre("c.east", "d"));
}

}  // namespace
}  // namespace gpuvet::test
