#include <gmock/gmock.h>

#include <csignal>

#include "analysis/causes.hpp"
#include "analysis/verdict.hpp"
#include "model/exit_status.hpp"
#include "serialize/json.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

int exit_of(const Report& report) { return exit_status(report.verdict, report.signal); }

std::string decisive_code(const Report& report) {
  const Finding* finding = decisive_finding(report).finding;
  return finding != nullptr ? finding->code : "";
}

TEST(Verdicts, ARunPassesWhenEveryCheckDoesEvenWithAWarning) {
  SampleRun run;
  run.tell(event::Found{make_finding(cause::spilled, "Some was left out.")}, 0);
  run.end_checks();
  EXPECT_EQ(exit_of(run.finish()), 0);
}

TEST(Verdicts, NoDeviceIsNoPass) {
  SampleRun run(0);
  EXPECT_EQ(exit_of(run.finish()), 3);
  EXPECT_EQ(decisive_code(run.report), "no-device");
}

TEST(Verdicts, ACheckThatNeverEndedIsNoPass) {
  SampleRun run;
  run.tell(event::CheckFinished{.check = "memory.march"}, 0);
  run.tell(event::CheckFinished{.check = "memory.copy", .complete = false}, 0);
  EXPECT_EQ(exit_of(run.finish()), 3);
  EXPECT_EQ(decisive_code(run.report), "interrupted");
}

TEST(Verdicts, EachStatusGivesItsFindingAndExitCode) {
  for (const auto& [status, code, exit] : {std::tuple{Status::skip, "nothing-verified", 3},
                                           {Status::error, "worker-died", 3},
                                           {Status::fail, "wrong-data", 1},
                                           {Status::hung, "hang", 1}}) {
    SampleRun run;
    run.end_checks(0, status);
    EXPECT_EQ(exit_of(run.finish()), exit) << code;
    EXPECT_EQ(decisive_code(run.report), code);
  }
}

TEST(Verdicts, OneBadCardFailsTheRunAndLeavesTheOthersVerdictsAlone) {
  SampleRun run(3);
  run.end_checks(0);
  run.end_checks(1, Status::error);
  run.tell(one_bad_bit("memory.march"), 2);
  const Report& report = run.finish();
  EXPECT_EQ(exit_of(report), 1);
  EXPECT_EQ(report.devices[0].verdict, Verdict::pass);
  EXPECT_EQ(report.devices[1].verdict, Verdict::inconclusive);
  EXPECT_EQ(decisive_finding(report).device, &report.devices[2]);
}

TEST(Verdicts, ASignalSetsTheExitCodeUnlessAFaultWasFound) {
  EXPECT_EQ(exit_of(SampleRun().finish(SIGTERM)), 128 + SIGTERM);
  SampleRun run;
  run.tell(one_bad_bit("memory.march"), 0);
  EXPECT_EQ(exit_of(run.finish(SIGTERM)), 1);
}

TEST(Verdicts, AnUnwrittenReportSpoilsAPassButHidesNoFailure) {
  for (const auto& [status, exit] : {std::pair{Status::pass, 3}, {Status::fail, 1}}) {
    SampleRun run;
    run.end_checks(0, status);
    run.finish();
    run.report = with_finding(run.report, make_finding(cause::report_not_written, "The disk is full."));
    EXPECT_EQ(exit_of(run.report), exit);
  }
}

TEST(Fold, AFaultOutlivesLaterPassesAndItsCommandReachesItsPass) {
  SampleRun run;
  run.end_checks();
  run.tell(one_bad_bit("memory.march"), 0);
  run.end_checks();
  run.end_checks();
  const DeviceReport& device = run.finish().devices[0];
  EXPECT_EQ(device.checks[0].status, Status::fail);
  EXPECT_EQ(device.findings.at(0).command, "gpuvet --device 0 --only memory.march --seed 42 --passes 2");
}

TEST(Fold, ErrorsAreAlikeOnAllUnitsOnlyIfThoseOfEveryPassWere) {
  enum Pass { clean, alike, unlike, unfinished };
  const auto flag_after = [](std::initializer_list<Pass> passes) {
    SampleRun run;
    for (const Pass pass : passes) {
      if (pass != clean) run.tell(one_bad_bit("memory.march"), 0);
      const Metrics metrics{.errors = {.alike_on_all_units = pass == alike}};
      if (pass != unfinished) run.tell(event::CheckFinished{.check = "memory.march", .metrics = metrics}, 0);
    }
    return run.report.devices[0].checks[0].metrics.by_name()["errors_alike_on_all_units"];
  };
  EXPECT_EQ(flag_after({clean, alike, clean, alike}), 1);
  EXPECT_EQ(flag_after({alike, unlike}), 0);
  EXPECT_EQ(flag_after({unlike, alike}), 0);
  EXPECT_EQ(flag_after({alike, unfinished}), 0);
}

TEST(Fold, AComparisonThatWasCutShortDoesNotOutweighThoseThatEnded) {
  const auto is_alike_after = [](std::initializer_list<Agreement> agreements) {
    SampleRun run;
    for (const Agreement agreement : agreements) {
      event::FaultsFound found = one_bad_bit("memory.march");
      found.agreement = agreement;
      run.tell(found, 0);
    }
    run.tell(event::FaultsSeen{one_bad_bit("memory.march")}, 0);
    run.tell(event::CheckFinished{.check = "memory.march", .status = Status::error}, 0);
    return run.report.devices[0].checks[0].metrics.errors.alike_on_all_units;
  };
  using enum Agreement;
  EXPECT_TRUE(is_alike_after({all_units, some_units, unknown}));
  EXPECT_FALSE(is_alike_after({some_units, unknown}));
  EXPECT_FALSE(is_alike_after({all_units, none}));
  EXPECT_FALSE(is_alike_after({none, all_units}));
}

TEST(Fold, CountsOfErrorsAddUpAndOtherMetricsAreThoseOfTheLatestWholePass) {
  SampleRun run;
  for (const auto& [rate, complete] : {std::pair{1.0, true}, {2.0, true}, {3.0, false}}) {
    const Metrics metrics{.bytes_per_second = rate, .errors = {.by_unit = {{7, 2}}, .to_device = 1}};
    run.tell(event::CheckFinished{.check = "memory.march", .complete = complete, .metrics = metrics}, 0);
  }
  EXPECT_EQ(report_from_json(to_json(run.report)).devices[0].checks[0].metrics.by_name(),
            (NamedValues{{"bytes_per_second", 2}, {"errors_on_unit_7", 6}, {"errors_to_device", 3}}));
}

TEST(Fold, TotalsAreExactBeyond32Bits) {
  SampleRun run;
  event::FaultsFound found = one_bad_bit("memory.march", 100 * gib);
  found.tally.words = found.tally.read_as_zero[7] = 3'000'000'001;
  for (int batch = 0; batch < 3; ++batch) run.tell(found, 0);
  run.tell(one_bad_bit("memory.march", 8), 0);
  const Tally tally = report_from_json(to_json(run.finish())).devices.at(0).checks.at(0).tally;
  EXPECT_EQ(tally.words, 9'000'000'004U);
  EXPECT_EQ(tally.bits(), 9'000'000'004U);
  EXPECT_EQ(tally.lowest_offset, 8U);
  EXPECT_EQ(tally.highest_offset, 100 * gib);
}

TEST(Fold, BitsAreCountedByPositionAndDirection) {
  Tally tally;
  tally.add_word(0, 0x00000003, 0x80000002);
  EXPECT_EQ(tally.read_as_one[31], 1U);
  EXPECT_EQ(tally.read_as_zero[0], 1U);
  EXPECT_EQ(tally.bits(), 2U);
}

TEST(Fold, AReportStopsGrowingHoweverManyEventsCome) {
  const auto size_after = [](int rounds) {
    SampleRun run;
    for (int round = 0; round < rounds; ++round) {
      const std::string text = "text " + std::to_string(round);
      run.tell(one_bad_bit("memory.march"), 0);
      run.tell(event::Note{text}, 0);
      run.tell(event::Note{text});
      run.tell(event::DriverOutput{text}, 0);
      run.tell(event::Found{make_finding(cause::api_error, text)}, 0);
      run.tell(event::CheckFinished{.check = "memory.march", .notes = {text}}, 0);
    }
    EXPECT_EQ(run.report.devices[0].checks[0].faults.size(), listed_fault_limit);
    return to_json(run.finish()).size();
  };
  EXPECT_LT(size_after(9000), size_after(1000) + 100);
}

TEST(Fold, AfterARestartTheSmallestCoverageIsStated) {
  SampleRun run;
  for (const std::uint64_t size : {7 * gib, 5 * gib, 6 * gib})
    run.tell(event::MemoryTaken{{.tested_bytes = size}}, 0);
  EXPECT_EQ(run.report.devices[0].memory.tested_bytes, 5 * gib);
}

TEST(Plans, TheFirstPassAlwaysRunsAndTheEarlierLimitEndsTheRest) {
  EXPECT_FALSE(Plan{}.wants_pass(1, Seconds(0)));
  const Plan plan{.passes = 3, .duration = Seconds(10)};
  EXPECT_TRUE(plan.wants_pass(0, Seconds(99)));
  EXPECT_TRUE(plan.wants_pass(2, Seconds(9)));
  EXPECT_FALSE(plan.wants_pass(3, Seconds(9)));
  EXPECT_FALSE(plan.wants_pass(2, Seconds(10)));
}

}  // namespace
}  // namespace gpuvet::test
