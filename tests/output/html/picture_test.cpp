#include <gmock/gmock.h>

#include "analysis/causes.hpp"
#include "analysis/verdict.hpp"
#include "output/html/card_map.hpp"
#include "output/html/reports.hpp"

namespace gpuvet::test {
namespace {

using output::html::map_card;
using output::html::Part;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using enum output::html::PartState;

// A card of eight units, whose checks have yet to be judged.
struct Pictured {
  Report report{.devices = {{.info = {.vendor = "NVIDIA", .compute_units = 8},
                             .memory = {.total_bytes = 8 * gib, .tested_bytes = 4 * gib}}}};

  Pictured() {
    card().checks = {passed_check("memory.march"),
                     passed_check("logic.instructions", {.compute_units_ran = 8}),
                     passed_check("logic.parts", {.compute_units_ran = 8}), passed_check("transfer.pinned")};
    check(1).forms = {.lanes = 128};
    check(2).forms = {.lanes = 128,
                      .groups = {{.part = "the register file"},
                                 {.part = "the L1 cache"},
                                 {.left_out = "no such thing", .part = "the constant cache"}}};
  }

  DeviceReport& card() { return report.devices.front(); }
  CheckResult& check(std::size_t index) { return card().checks.at(index); }

  CheckResult& spoil(std::size_t index) {
    check(index).status = Status::fail;
    for (const std::uint64_t offset : {gib, 2 * gib}) check(index).tally.add_word(offset, 0x100, 0);
    return check(index);
  }

  void spoil_lane(std::size_t index, const std::optional<std::string>& part = {}) {
    spoil(index).metrics.errors.by_unit = {{5, 2}};
    check(index).forms.value().faulty = {{.name = "form", .lanes = {{{5, 27, 2}, 2}}, .part = part}};
  }

  // The states of the units, the registers, the L1 cache, the memory and the host link.
  std::vector<output::html::PartState> states() {
    conclude(report);
    const output::html::CardMap map = map_card(card());
    return {map.compute.state, map.storage.at(0).state, map.storage.at(2).state, map.memory.state,
            map.surroundings.at(0).state};
  }
};

TEST(Picture, OnlyWhatWasTestedIsShownAsPassed) {
  Pictured sound;
  EXPECT_THAT(sound.states(), testing::Each(passed));
  const output::html::CardMap map = map_card(sound.card());
  EXPECT_EQ(map.units.size(), 8U);
  EXPECT_TRUE(map.has_quarters);
  EXPECT_THAT(transformed(map.storage, &Part::state),
              ElementsAre(passed, untested, passed, untested, untested, untested));
  EXPECT_EQ(map.surroundings.back().state, untested) << "it never became hot";
  EXPECT_THAT(page_of(sound.report), Not(HasSubstr("FAULTY")));

  Pictured cut_short;
  for (CheckResult& check : cut_short.card().checks) check.passes = 0;
  EXPECT_THAT(cut_short.states(), testing::Each(untested));
}

TEST(Picture, MemoryWhoseSweepsWereCutShortIsNotTested) {
  Pictured run;
  run.card().checks.push_back(passed_check("memory.address.bits"));
  run.check(0).first_start = Seconds(1);
  EXPECT_EQ(run.states().at(3), passed);
  run.check(0).passes = 0;
  EXPECT_EQ(run.states().at(3), untested);
}

TEST(Picture, FaultsBehindOnePartOfTheMemorySystemLeaveTheL2CacheInDoubt) {
  Pictured run;
  run.card().checks.push_back(passed_check("logic.cache"));
  EXPECT_EQ(map_card(run.card()).storage.back().state, passed);
  run.card().channel = {.judgement = ChannelJudgement{ChannelExtent::one_part}};
  EXPECT_EQ(map_card(run.card()).storage.back().state, in_doubt);
}

TEST(Picture, ManyShortLoadsFarApartAreNoTestWhenHot) {
  Pictured run;
  CheckResult& burn = run.card().checks.emplace_back(passed_check("burn.matrix"));
  burn.seconds = Seconds(35);
  burn.passes = 500;
  EXPECT_EQ(map_card(run.card()).surroundings.back().state, passed);
  run.check(0).seconds = Seconds(2000);
  EXPECT_EQ(map_card(run.card()).surroundings.back().state, untested);
}

TEST(Picture, UnitsAreNotDrawnAsPassedUnlessAllRan) {
  Pictured run;
  run.card().info.compute_units = 10;
  EXPECT_THAT(map_card(run.card()).units, testing::IsEmpty());
  EXPECT_THAT(map_card(run.card()).compute.remark, HasSubstr("8 of the 10"));
  Pictured unnumbered;
  unnumbered.card().info.vendor = "Advanced Micro Devices, Inc.";
  EXPECT_THAT(map_card(unnumbered.card()).units, testing::IsEmpty());
}

TEST(Picture, ABadLaneMarksItsUnitAndQuarterAlone) {
  Pictured run;
  run.spoil_lane(1);
  EXPECT_THAT(run.states(), ElementsAre(faulty, passed, passed, passed, passed));
  EXPECT_THAT(transformed(map_card(run.card()).units, &output::html::ComputeUnit::state),
              ElementsAre(passed, passed, passed, passed, passed, faulty, passed, passed));
  EXPECT_THAT(page_of(run.report),
              HasSubstr("\u27175<span><i></i><i></i><i class=\"bad\"></i><i></i></span>"));
}

TEST(Picture, AStoreIsFaultyOnlyIfNothingElseFailed) {
  Pictured alone;
  alone.spoil_lane(2, "the L1 cache");
  EXPECT_THAT(alone.states(), ElementsAre(faulty, passed, faulty, passed, passed));
  Pictured both;
  both.spoil_lane(1);
  both.spoil_lane(2, "the L1 cache");
  EXPECT_THAT(both.states(), ElementsAre(faulty, passed, in_doubt, passed, passed));
}

TEST(Picture, ACardWhoseTensorMemoryWasTestedHasABoxForIt) {
  Pictured run;
  run.check(2).forms.value().groups.push_back({.part = "the tensor memory"});
  run.spoil_lane(2, "the tensor memory");
  conclude(run.report);
  const Part store = map_card(run.card()).storage.at(1);
  EXPECT_EQ(store.name, "Tensor memory");
  EXPECT_EQ(store.state, faulty);
}

TEST(Picture, BadMemoryIsMarkedAndTheTestsThatItSpoiledBlameNothingElse) {
  Pictured run;
  run.spoil(0);
  run.spoil_lane(1);
  run.check(1).metrics.errors.by_unit[6] = 1;
  run.spoil(3).metrics.errors.on_device = 2;
  EXPECT_THAT(run.states(), ElementsAre(in_doubt, passed, passed, faulty, in_doubt));
  EXPECT_THAT(page_of(run.report),
              testing::AllOf(HasSubstr(R"("spoiled" style="left:12.5%;width:12.5%")"),
                             HasSubstr(R"("sound">9<li class="faulty">8<li class="sound">7)")));
}

TEST(Picture, BadMemoryAndABadUnitAreBothMarked) {
  Pictured run;
  run.spoil_lane(1);
  run.card().findings = {make_finding(cause::stuck_cell, "It is stuck.")};
  EXPECT_THAT(run.states(), ElementsAre(faulty, passed, passed, faulty, passed));
}

TEST(Picture, TheMemoryShowsTheShareOfABadChannelOnlyIfItWasJudged) {
  for (const bool is_shared : {false, true}) {
    Pictured run;
    run.spoil(0);
    run.card().health.shared = is_shared;
    run.card().channel = Channel{{.random_addresses = 999, .as_alike = std::vector<std::uint32_t>(20, 49)}};
    conclude(run.report);
    EXPECT_EQ(page_of(run.report).find(R"("channel" style="width:5.0%")") == std::string::npos, is_shared);
  }
}

TEST(Picture, ALinkIsFaultyForWrongDataAndInDoubtForAWarning) {
  Pictured bad;
  bad.spoil(3).metrics.errors.to_device = 2;
  EXPECT_THAT(bad.states(), ElementsAre(passed, passed, passed, passed, faulty));
  Pictured narrow;
  narrow.card().findings = {make_finding(cause::narrow_link, "x4")};
  EXPECT_THAT(narrow.states(), ElementsAre(passed, passed, passed, passed, in_doubt));
}

TEST(Picture, ComesAfterTheWarningsOfAPassAndBeforeTheFindingsOfAFailure) {
  for (const Cause* why : {&cause::narrow_link, &cause::host_link}) {
    Pictured run;
    run.card().findings = {make_finding(*why, "It is so.")};
    conclude(run.report);
    const std::string page = page_of(run.report);
    EXPECT_EQ(page.find("<div class=\"finding") < page.find("<figure"), why == &cause::narrow_link);
  }
}

TEST(Picture, ErrorsWhenHotAreMarkedAndAFailureWithNoPlaceSaysSo) {
  for (const Cause* why : {&cause::hot_errors, &cause::hardware_event}) {
    Pictured run;
    run.card().findings = {make_finding(*why, "It failed.")};
    EXPECT_THAT(run.states(), testing::Each(passed));
    const bool is_hot = why == &cause::hot_errors;
    EXPECT_EQ(map_card(run.card()).surroundings.back().state, is_hot ? faulty : untested);
    EXPECT_EQ(page_of(run.report).find("could not be traced") == std::string::npos, is_hot);
  }
}

TEST(Picture, ACardThatMissesAPlantedFaultHasPassedNothing) {
  Pictured run;
  run.card().findings = {make_finding(cause::blind, "It saw nothing.")};
  EXPECT_THAT(run.states(), testing::Each(in_doubt));
}

TEST(Picture, ANodeMarksTheLinkThatAFindingBlames) {
  Report report = passing_report(3);
  report.links = {{.from = 0, .to = 1, .verified_bytes = 4},
                  {.from = 1, .to = 0, .status = Status::fail},
                  {.from = 0, .to = 2, .verified_bytes = 4},
                  {.from = 1, .to = 2, .status = Status::skip}};
  const auto states = [&] {
    return transformed(output::html::map_links(report), [](const auto& pair) { return pair.second; });
  };
  EXPECT_THAT(states(), ElementsAre(in_doubt, passed, untested));
  report.devices[0].findings = {make_finding(cause::peer_link, "It failed.")};
  EXPECT_THAT(states(), ElementsAre(faulty, passed, untested));
  EXPECT_THAT(page_of(report),
              testing::AllOf(HasSubstr(R"(<line class="faulty")"), HasSubstr("devices 0\u21941")));
}

TEST(Picture, ANodeMarksTheLinksOfAWarningOfSlowCopies) {
  Report report = passing_report(3);
  for (const auto& [from, to] : {std::pair{0U, 1U}, {0U, 2U}, {1U, 2U}}) {
    report.links.push_back({.from = from,
                            .to = to,
                            .kind = "NVLink",
                            .bytes_per_second = 400e9,
                            .latency_microseconds = 2,
                            .verified_bytes = 4});
  }
  const auto states = [&] {
    return transformed(output::html::map_links(report), [](const auto& pair) { return pair.second; });
  };
  EXPECT_THAT(states(), testing::Each(passed));
  report.devices[0].findings = {make_finding(cause::peer_slow, "It is slow.")};
  EXPECT_THAT(states(), ElementsAre(in_doubt, in_doubt, passed)) << "as against a baseline";
  report.links[1].bytes_per_second = 100e9;
  EXPECT_THAT(states(), ElementsAre(passed, in_doubt, passed));
}

TEST(Picture, ARunThatTestsNothingHasNone) {
  Report report = passing_report(2);
  EXPECT_THAT(page_of(report), HasSubstr(R"(<figure class="card)"));
  report.plan.records_only = true;
  EXPECT_THAT(page_of(report), Not(HasSubstr(R"(<figure class="card)")));
}

}  // namespace
}  // namespace gpuvet::test
