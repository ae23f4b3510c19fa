// A failure stands until a later run that could have met it passes.
#include <gmock/gmock.h>

#include "fleet/reports/sample_history.hpp"
#include "os/system.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

Report run_in_month(int month, const Words& checks) { return with_checks(in_month(month), checks); }

bool is_cleared(const Report& failure, const Report& later) {
  return history_of({failure, later}).verdict == Verdict::pass;
}

// It was recorded while every check passed.
Report with_record(Report report, const Cause& why) {
  give_finding(report, 0, why);
  return report;
}

Report with_memory(Report report, std::uint64_t bytes) {
  report.plan.memory.bytes = report.devices[0].memory.tested_bytes = bytes;
  return report;
}

Report with_setting(Report report, const std::string& name, const Value& value) {
  report.plan.steps[0].settings[name] = value;
  return report;
}

Reports hourly(const Report& report, std::size_t count) {
  Reports reports(count, report);
  const Seconds start = os::parse_utc(report.started).value();
  for (std::size_t hour = 0; hour < count; ++hour)
    reports[hour].started = utc_text(start + Seconds(3600) * hour);
  return reports;
}

TEST(StandingFailure, ALaterFailureDoesNotTakeItsPlace) {
  Reports reports{failing(run_in_month(1, {"memory.march"})),
                  failing(run_in_month(2, {"transfer.pinned"}), cause::host_link)};
  EXPECT_EQ(flags_of(reports), Words{"standing-failure replace"});
  reports.push_back(run_in_month(3, {"transfer.pinned"}));
  EXPECT_EQ(flags_of(reports), Words{"standing-failure replace"});
  reports.back() = run_in_month(3, {"memory.march"});
  EXPECT_EQ(flags_of(reports), Words{"standing-failure reseat"});
  reports.push_back(run_in_month(4, {"transfer.pinned"}));
  EXPECT_EQ(flags_of(reports), Words{});
}

TEST(StandingFailure, OfTheMatrixUnitsNeedsARunThatUsedThem) {
  const auto on_matrix_units = [](Report report) {
    report.devices[0].checks[0].metrics.used_matrix_units = 1;
    return report;
  };
  const Report failure = on_matrix_units(failing(run_in_month(1, {"burn.power"}), cause::wrong_data));
  EXPECT_FALSE(is_cleared(failure, run_in_month(2, {"burn.power"})));
  EXPECT_TRUE(is_cleared(failure, on_matrix_units(run_in_month(2, {"burn.power"}))));
}

// The card has copied to the one with that index, which the run may have been told to use.
Report with_link(Report report, std::uint32_t partner, const std::string& path = "NVLink",
                 bool is_chosen = true) {
  report.plan.peer_steps = std::exchange(report.plan.steps, {});
  report.plan.chosen_devices = is_chosen;
  const Status status = report.devices[0].checks[0].status;
  report.links = {{.check = "peer.pairs", .from = 0, .to = partner, .path = path, .status = status}};
  return report;
}

TEST(StandingFailure, OfALinkNeedsThatLinkByThatPath) {
  const Report failure = with_link(failing(run_in_month(1, {"peer.pairs"}), cause::peer_link), 2);
  const Report later = run_in_month(2, {"peer.pairs"});
  EXPECT_TRUE(is_cleared(failure, with_link(later, 2)));
  EXPECT_FALSE(is_cleared(failure, with_link(later, 1)));
  EXPECT_FALSE(is_cleared(failure, with_link(later, 2, "the host")));
  EXPECT_TRUE(is_cleared(failure, with_link(later, 1, "NVLink", /*is_chosen=*/false)));
}

TEST(StandingFailure, OfLinksAloneForATimeIsNotClearedByOnePassOfThemBesideOtherChecks) {
  const auto for_a_second = [](Report report, std::uint64_t passes) {
    report.seconds = *(report.plan.duration = Seconds(1));
    report.devices[0].checks[0].passes = passes;
    return report;
  };
  const Report failure =
      for_a_second(with_link(failing(run_in_month(1, {"peer.pairs"}), cause::peer_link), 1), 300);
  Report later = for_a_second(with_link(run_in_month(2, {"peer.pairs"}), 1), 1);
  EXPECT_TRUE(is_cleared(failure, later));
  later.plan.steps = {{"api.fill"}};
  EXPECT_FALSE(is_cleared(failure, later));
}

TEST(StandingFailure, WrongDataOrAHangNeedsOnlyItsOwnCheck) {
  for (const Cause& why : {cause::stuck_cell, cause::hang}) {
    const Report failure = failing(run_in_month(1, {"memory.march", "api.fill"}), why);
    EXPECT_TRUE(is_cleared(failure, run_in_month(2, {"memory.march"})));
    EXPECT_FALSE(is_cleared(failure, run_in_month(2, {"api.fill"})));
    EXPECT_FALSE(is_cleared(failure, run_in_month(2, {})));
  }
}

TEST(StandingFailure, ARecordedErrorOrOneOfHeatNeedsTheWholeRun) {
  const Words checks{"memory.march", "burn.power", "api.fill"};
  for (const Report& failure : {with_record(run_in_month(1, checks), cause::ecc_uncorrectable),
                                with_record(failing(run_in_month(1, checks)), cause::hardware_event),
                                failing(run_in_month(1, checks), cause::hot_errors)}) {
    EXPECT_TRUE(is_cleared(failure, run_in_month(2, checks)));
    EXPECT_FALSE(is_cleared(failure, run_in_month(2, {"api.fill"})));
    EXPECT_FALSE(is_cleared(failure, run_in_month(2, {"memory.march", "api.fill"})));
    EXPECT_FALSE(is_cleared(failure, with_memory(run_in_month(2, checks), 4 * mib)));
  }
  const Report lost_in_wait =
      failing(run_in_month(1, {"memory.retention", "memory.stress"}), cause::retention);
  EXPECT_FALSE(is_cleared(lost_in_wait, run_in_month(2, {"memory.retention"})));
  EXPECT_TRUE(is_cleared(lost_in_wait, run_in_month(2, {"memory.retention", "memory.stress"})));
}

TEST(StandingFailure, ARunThatCouldNotReadTheRecordDoesNotClearIt) {
  Report failure = with_record(run_in_month(1, {"api.fill"}), cause::ecc_uncorrectable);
  failure.devices[0].health.ecc_uncorrectable = Counter{0, 1, 1};
  failure.devices[0].health.properties.reads_kernel_log = true;
  Report later = run_in_month(2, {"api.fill"});
  EXPECT_FALSE(is_cleared(failure, later));
  later.devices[0].health.ecc_uncorrectable = Counter{};
  EXPECT_TRUE(is_cleared(failure, later));
  EXPECT_FALSE(is_cleared(with_record(failure, cause::hardware_event), later));
  later.devices[0].health.counts_current = false;
  EXPECT_FALSE(is_cleared(failure, later));
}

TEST(StandingFailure, NeedsEachRecordOfItsKindThatTheFailedRunCouldRead) {
  Report failure = with_record(run_in_month(1, {}), cause::remap_failed);
  failure.devices[0].health.remap_failed = true;
  Report later = run_in_month(2, {});
  later.devices[0].health.properties.hears_xids = true;
  EXPECT_FALSE(is_cleared(failure, later));
  later.devices[0].health.remap_failed = false;
  EXPECT_TRUE(is_cleared(failure, later));

  failure = with_record(run_in_month(1, {}), cause::hardware_event);
  failure.devices[0].health.properties.reads_kernel_log = true;
  EXPECT_FALSE(is_cleared(failure, later));
  later.devices[0].health.properties.reads_kernel_log = true;
  EXPECT_TRUE(is_cleared(failure, later));
}

TEST(StandingFailure, AnEventThatSinceOnlyPutsBehindARunStillStands) {
  const Report failure = with_record(run_in_month(1, {}), cause::hardware_event);
  Report later = run_in_month(2, {});
  later.plan.since = later.started;
  later.devices[0].health.events = {{.name = "Xid 79", .harm = Harm::hardware, .last_time = failure.started}};
  EXPECT_FALSE(is_cleared(failure, later));
  later.devices[0].health.events[0].recovered = true;
  EXPECT_TRUE(is_cleared(failure, later));
}

TEST(RecurringFailure, OfASwitchOrOfARepairIsNoReasonToReturnTheCard) {
  const auto twice = [](const Cause& why, EventPart part = EventPart::card) {
    Reports reports;
    for (const int month : {1, 3}) {
      reports.push_back(with_record(run_in_month(month, {}), why));
      reports.back().devices[0].health.events = {{.name = "event", .harm = Harm::hardware, .part = part}};
      reports.push_back(run_in_month(month + 1, {}));
    }
    return flags_of(reports);
  };
  EXPECT_EQ(twice(cause::hardware_event), Words{"intermittent-fault replace"});
  EXPECT_EQ(twice(cause::hardware_event, EventPart::nvswitch), Words{});
  for (const Cause& why : {cause::remap_pending, cause::recovery_needed, cause::fabric_fault})
    EXPECT_EQ(twice(why), Words{}) << why.code;
}

TEST(StandingFailure, WhatAStatusFoundAStatusOrATestClears) {
  const Report failure = with_record(run_in_month(1, {}), cause::recovery_needed);
  EXPECT_TRUE(is_cleared(failure, run_in_month(2, {})));
  Report test = run_in_month(2, {"api.fill"});
  EXPECT_TRUE(is_cleared(failure, test));
  test.devices[0].health = {};
  EXPECT_FALSE(is_cleared(failure, test));
}

TEST(StandingFailure, TheMemoryMustBeAboutAsMuchAndReachTheFault) {
  const auto stuck_at = [](std::uint64_t offset) {
    Report failure = failing(with_memory(run_in_month(1, {"memory.march"}), 100 * mib));
    failure.devices[0].checks[0].tally.add_word(offset, 0, 1);
    return failure;
  };
  const auto pass_on = [](std::uint64_t bytes) {
    return with_memory(run_in_month(2, {"memory.march"}), bytes);
  };
  EXPECT_FALSE(is_cleared(stuck_at(12 * mib), pass_on(4 * mib)));
  EXPECT_FALSE(is_cleared(stuck_at(12 * mib), pass_on(50 * mib)));
  EXPECT_TRUE(is_cleared(stuck_at(12 * mib), pass_on(95 * mib)));
  EXPECT_FALSE(is_cleared(stuck_at(99 * mib), pass_on(99 * mib)));
  EXPECT_TRUE(is_cleared(stuck_at(100 * mib - 4), pass_on(100 * mib)));
  Report all_that_is_free = pass_on(98 * mib);
  all_that_is_free.plan.memory = {};
  EXPECT_TRUE(is_cleared(stuck_at(99 * mib), all_that_is_free));
  all_that_is_free.plan.memory.in_host = true;
  EXPECT_FALSE(is_cleared(stuck_at(99 * mib), all_that_is_free));
  EXPECT_TRUE(
      is_cleared(failing(run_in_month(1, {"api.fill"})), with_memory(run_in_month(2, {"api.fill"}), mib)));
}

TEST(StandingFailure, AmountsMustBeAsLargeAndChoicesTheSame) {
  const Report fade =
      failing(with_setting(run_in_month(1, {"memory.fade"}), "wait", Seconds(60)), cause::retention);
  Report later = run_in_month(2, {"memory.fade"});
  later.plan.level = Level::standard;  // 10 s
  EXPECT_FALSE(is_cleared(fade, later));
  EXPECT_TRUE(is_cleared(fade, with_setting(later, "wait", Seconds(90))));
  later.plan.level = Level::thorough;  // 300 s
  EXPECT_TRUE(is_cleared(fade, later));
  EXPECT_FALSE(
      is_cleared(failing(run_in_month(1, {"memory.fade"})), with_setting(later, "wait", Seconds(0.001))));

  const Report march = failing(with_setting(run_in_month(1, {"memory.march"}), "rounds", std::uint64_t{20}));
  later = run_in_month(2, {"memory.march"});
  later.plan.level = Level::standard;  // 32 rounds
  EXPECT_TRUE(is_cleared(march, later));
  later.devices[0].checks[0].shortened = "5 of 32";
  EXPECT_FALSE(is_cleared(march, later));

  const Report burn =
      failing(with_setting(run_in_month(1, {"burn.power"}), "load", "fp32"), cause::wrong_data);
  EXPECT_FALSE(is_cleared(burn, with_setting(run_in_month(2, {"burn.power"}), "load", "fp64")));
  EXPECT_TRUE(is_cleared(burn, with_setting(run_in_month(2, {"burn.power"}), "load", "fp32")));
}

TEST(StandingFailure, APassThatKeptToItsTimeNeedsAboutAsManyRounds) {
  const auto after = [](Metric rounds, Report report) {
    report.plan.level = Level::standard;
    CheckResult& march = report.devices[0].checks[0];
    march.metrics.rounds = rounds;
    if (rounds && rounds < 32) march.shortened = "fewer than 32";
    return report;
  };
  const Report failure = failing(run_in_month(1, {"memory.march", "api.fill"}));
  const Report later = run_in_month(2, {"memory.march", "api.fill"});
  EXPECT_TRUE(is_cleared(after(32, failure), after(32, later)));
  EXPECT_TRUE(is_cleared(after(32, failure), after(29, later)));
  EXPECT_FALSE(is_cleared(after(32, failure), after(28, later)));
  EXPECT_TRUE(is_cleared(after(5, failure), after(5, later)));
  EXPECT_FALSE(is_cleared(after(5, failure), after(4, later)));
  EXPECT_TRUE(is_cleared(after(std::nullopt, failure), after(4, later))) << "a hang leaves no count";
  Report of_shorter_rounds = after(128, failure);
  of_shorter_rounds.devices[0].checks[0].parameters["rounds"] = std::uint64_t{256};
  EXPECT_TRUE(is_cleared(of_shorter_rounds, after(15, later)));
  EXPECT_FALSE(is_cleared(of_shorter_rounds, after(14, later)));
}

TEST(StandingFailure, OfAProductNeedsItsSizeThoughTheLevelNowHasASmallerOne) {
  const auto at_size = [](double size, Report report) {
    report.plan.level = Level::standard;
    report.devices[0].checks[0].metrics.size = size;
    return report;
  };
  const Report failure = failing(run_in_month(1, {"blas.strmm.buffer"}), cause::wrong_data);
  const Report later = at_size(2048, run_in_month(2, {"blas.strmm.buffer"}));
  EXPECT_TRUE(is_cleared(at_size(2048, failure), later));
  EXPECT_FALSE(is_cleared(at_size(4096, failure), later));
  EXPECT_TRUE(is_cleared(at_size(4096, failure), with_setting(later, "size", std::uint64_t{4096})));
}

TEST(StandingFailure, TheCaseThatFailedMustHaveRun) {
  const auto with_case = [](Report report, const std::string& name, Status status) {
    report.plan.steps[0].cases = {name};
    report.devices[0].checks[0].cases = {{name, status}};
    return report;
  };
  const Report failure = with_case(failing(run_in_month(1, {"api.fill"})), "pattern.4", Status::fail);
  const Report later = run_in_month(2, {"api.fill"});
  EXPECT_TRUE(is_cleared(failure, with_case(later, "pattern.4", Status::pass)));
  EXPECT_FALSE(is_cleared(failure, with_case(later, "pattern.1", Status::pass)));
  EXPECT_FALSE(is_cleared(failure, with_case(later, "pattern.4", Status::skip)));
  EXPECT_FALSE(
      is_cleared(failing(run_in_month(1, {"api.fill"})), with_case(later, "pattern.4", Status::pass)));

  Report form = failing(run_in_month(1, {"logic.instructions"}), cause::compute_unit);
  form.devices[0].checks[0].forms = FormResults{.faulty = {{.name = "cl.add.u32"}}};
  Report search = run_in_month(2, {"logic.instructions"});
  search.devices[0].checks[0].forms = FormResults{.groups = {{.names = {"cl.mul.u32"}}}};
  EXPECT_FALSE(is_cleared(form, search));
  search.devices[0].checks[0].forms->groups[0].names.emplace_back("cl.add.u32");
  EXPECT_TRUE(is_cleared(form, search));
}

TEST(StandingFailure, APassClearsNothingInACaseThatItSkipped) {
  const auto skipping = [](const std::string& skipped, const std::string& run) {
    Report report = run_in_month(2, {"api.fill"});
    report.plan.steps[0].skipped_cases = {skipped};
    report.devices[0].checks[0].cases = {{skipped, Status::skip}, {run, Status::pass}};
    return report;
  };
  Report failure = failing(run_in_month(1, {"api.fill"}));
  EXPECT_FALSE(is_cleared(failure, skipping("pattern.1", "pattern.4"))) << "it may lie in any case";
  failure.devices[0].checks[0].cases = {{"pattern.4", Status::fail}};
  EXPECT_FALSE(is_cleared(failure, skipping("pattern.4", "pattern.1")));
  EXPECT_TRUE(is_cleared(failure, skipping("pattern.1", "pattern.4")));

  Report form = failing(run_in_month(1, {"logic.instructions"}), cause::compute_unit);
  form.devices[0].checks[0].forms = FormResults{.faulty = {{.name = "cl.add.u32"}}};
  Report search = run_in_month(2, {"logic.instructions"});
  search.devices[0].checks[0].forms = FormResults{.groups = {{.names = {"cl.add.u32"}}}};
  EXPECT_TRUE(is_cleared(form, search));
  search.devices[0].checks[0].forms->groups[0].left_out = "skipped";
  EXPECT_FALSE(is_cleared(form, search));
}

TEST(StandingFailure, OneThatCameLateNeedsAsManyPassesOrAsMuchTime) {
  Report failure = failing(run_in_month(1, {"memory.march"}));
  failure.plan.duration = Seconds(50);
  failure.devices[0].checks[0].first_bad_pass = 40;
  Report later = run_in_month(2, {"memory.march"});
  later.devices[0].checks[0].passes = 40;
  EXPECT_FALSE(is_cleared(failure, later));
  later.plan.duration = Seconds(50);
  EXPECT_TRUE(is_cleared(failure, later));
  later.seconds = Seconds(20);  // --passes ended it first
  EXPECT_FALSE(is_cleared(failure, later));
  later.devices[0].checks[0].passes = 41;
  EXPECT_TRUE(is_cleared(failure, later));
}

TEST(StandingFailure, ADemandThatWasDroppedIsNotMet) {
  Report slow = with_record(run_in_month(1, {"memory.march"}), cause::below_floor);
  slow.plan.min_bytes_per_second = 1e12;
  Report later = run_in_month(2, {"memory.march"});
  EXPECT_FALSE(is_cleared(slow, later));
  later.plan.min_bytes_per_second = 1e12;
  EXPECT_TRUE(is_cleared(slow, later));

  Report strict = with_record(run_in_month(1, {"memory.march"}), cause::overheated);
  strict.devices[0].findings[0].severity = Severity::fail;
  EXPECT_TRUE(is_cleared(strict, later));
  later.devices[0].findings = {make_finding(cause::overheated, "")};
  EXPECT_FALSE(is_cleared(strict, later));
}

TEST(StandingFailure, OfErrorsSinceAResetIsClearedThoughTheCardRemembersThem) {
  const Report owed_a_reset = with_record(run_in_month(1, {"memory.march"}), cause::errors_since_reset);
  Report after_reset = run_in_month(2, {"memory.march"});
  after_reset.devices[0].findings = {make_finding(cause::earlier_errors, "")};
  EXPECT_EQ(history_of({owed_a_reset}).verdict, Verdict::fail);
  EXPECT_TRUE(is_cleared(owed_a_reset, after_reset));
}

TEST(StandingFailure, ThinningChangesNoVerdict) {
  Reports reports = hourly(run_in_month(3, {"api.fill"}), 400);
  reports.push_back(failing(run_in_month(1, {"memory.march"})));
  EXPECT_EQ(flags_of(reports), Words{"standing-failure replace"});
  reports.push_back(run_in_month(2, {"memory.march"}));
  reports.back().started = "2025-03-01T00:30:00Z";
  EXPECT_EQ(flags_of(reports), Words{});

  // Three steps in three hours, of which thinning keeps one snapshot.
  reports = hourly(in_month(1), 2000);
  for (std::size_t hour = 0; hour < reports.size(); ++hour) {
    const std::uint64_t errors = std::clamp<std::uint64_t>(hour, 1000, 1003) - 1000;
    reports[hour].devices[0].health.ecc_uncorrectable = Counter{errors, errors};
  }
  EXPECT_EQ(flags_of(reports), Words{"growing-damage replace"});
}

TEST(FutureReport, ClearsNothingAndItsDateIsNamed) {
  for (const char* card : {"a", "b"}) {  // the same card, or another in its slot
    Report ahead = in_month(2, card);
    EXPECT_TRUE(is_cleared(failing(in_month(1)), ahead));
    ahead.started = "2999-02-01T00:00:00Z";
    const fleet::History history = history_of({failing(in_month(1)), ahead});
    EXPECT_EQ(history.verdict, Verdict::fail);
    EXPECT_EQ(history.findings.at(0).code, "future-date");
    EXPECT_THAT(history.findings[0].message, testing::HasSubstr("dated " + ahead.started));
    EXPECT_EQ(history_of({in_month(1), failing(ahead)}).verdict, Verdict::fail);
  }
}

// The first `cards` of host n1's cards.
Report host_in_month(int month, std::uint32_t cards, std::optional<std::uint32_t> expected = std::nullopt) {
  Report report = sample_node("n1", cards);
  report.started = in_month(month).started;
  for (DeviceReport& device : report.devices)
    device.info.pci = fmt::format("0000:1{}:00.0", device.info.index);
  if (expected > cards) {
    report.findings = {make_finding(cause::missing_device, "Too few.")};
    report.verdict = Verdict::fail;
  }
  return report;
}

TEST(GoneCard, IsNamedUntilItIsBackOrReplaced) {
  Reports reports{host_in_month(1, 2), host_in_month(2, 1, 2)};
  const fleet::History history = history_of(reports);
  EXPECT_EQ(history.verdict, Verdict::fail);
  EXPECT_EQ(history.lives.at(0).uuid, "n1-1");
  EXPECT_EQ(history.lives[0].state, fleet::State::fail);
  EXPECT_EQ(flags_of(reports), Words{"missing-device reseat"});
  reports.push_back(host_in_month(3, 1));
  EXPECT_EQ(flags_of(reports), Words{"missing-device reseat"});
  reports.push_back(host_in_month(4, 2));
  EXPECT_EQ(flags_of(reports), Words{});
  reports.back().devices[1].info.uuid = "new";
  EXPECT_EQ(flags_of(reports), Words{});
  reports.back().devices[1].info.pci = "0000:99:00.0";
  EXPECT_EQ(flags_of(reports), Words{});
}

TEST(GoneCard, OneThatWasNeverSeenFailsItsHost) {
  Reports reports{host_in_month(1, 1, 2), host_in_month(2, 1)};
  EXPECT_EQ(history_of(reports).verdict, Verdict::fail);
  EXPECT_EQ(history_of(reports).findings.at(0).code, "missing-device");
  reports[1] = host_in_month(2, 2);
  EXPECT_EQ(flags_of(reports), Words{});
}

TEST(GoneCard, WithoutAnExpectedCountItIsLostAndAChoiceOfDevicesLosesNone) {
  Reports reports{host_in_month(1, 2), host_in_month(2, 1)};
  EXPECT_EQ(flags_of(reports), Words{"lost-card reseat"});
  EXPECT_EQ(history_of(reports).verdict, Verdict::inconclusive);
  reports[1].plan.chosen_devices = true;
  EXPECT_EQ(flags_of(reports), Words{});

  Report moved = host_in_month(3, 1);
  moved.host.name = "n2";
  moved.devices[0].info.uuid = "n1-1";
  EXPECT_EQ(flags_of({host_in_month(1, 2), host_in_month(2, 1), moved}), Words{});
}

TEST(GoneCard, ATestOfAnotherCardDoesNotBringItBack) {
  const auto of_card = [](Report report, const char* address) {
    report.plan.chosen_devices = true;
    report.command = {"gpuvet", "--device", address};
    return report;
  };
  const Report absent = of_card(host_in_month(1, 0, 1), "0000:10:00.0");
  EXPECT_FALSE(is_cleared(absent, of_card(host_in_month(2, 1), "0000:11:00.0")));
  EXPECT_TRUE(is_cleared(absent, of_card(host_in_month(2, 1), "0000:10:00.0")));
}

}  // namespace
}  // namespace gpuvet::test
