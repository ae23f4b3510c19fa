// The search's first rounds, beside the memory checks.
#include <gmock/gmock.h>

#include "base/lists.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;

constexpr const char* instructions = "logic.instructions";

// With so few results a kernel needs one launch, however slow the machine is.
Outcome run_overlapped(const std::string& faults, const std::string& more = "") {
  return run_checks(
      "--only memory.march,memory.backgrounds,memory.scatter,logic.instructions --set memory.*.rounds=8 "
      "--set logic.instructions.overlap=on --set logic.instructions.results=4 " +
          more,
      "units:count=4,quarter=3;" + faults);
}

double hidden_rounds_of(const Outcome& outcome) {
  return outcome.check(instructions).metrics.listed.at("rounds_beside_memory");
}

// All in one text, since the whole catalogue is built for each.
constexpr const char* all_defects =
    "defect:form=cl.add.u32,unit=1,lane=5,needs=8;defect:form=cl.sub.u32,unit=2,lane=6,one_in=128;"
    "defect:form=cl.mul.lo.u32,unit=3,lane=7,needs=8;defect:form=cl.mul.lo.u32,unit=3,lane=7,needs=4;"
    "defect:form=cl.xor.b32,unit=0,lane=8,slot=3,needs=8;defect:form=cl.and.b32,unit=0,lane=9,slot=15,needs="
    "8;";

TEST(HiddenRounds, ASoundDeviceGetsTheSameTestAsWithoutThem) {
  const std::string rounds = "--set logic.instructions.rounds=4";
  const Outcome hidden = run_overlapped("", rounds);
  const Outcome apart = run_overlapped("", rounds + " --set logic.instructions.overlap=off");
  EXPECT_EQ(hidden.exit_code, 0) << hidden.out;
  EXPECT_EQ(hidden_rounds_of(hidden), 3);
  EXPECT_FALSE(apart.check(instructions).metrics.listed.contains("rounds_beside_memory"));
  for (const Metric Metrics::*metric : {&Metrics::forms, &Metrics::results_per_lane, &Metrics::rounds})
    EXPECT_EQ(hidden.check(instructions).metrics.*metric, apart.check(instructions).metrics.*metric);
  EXPECT_EQ(hidden.check("memory.backgrounds").metrics.verified_bytes,
            apart.check("memory.backgrounds").metrics.verified_bytes);
}

TEST(HiddenRounds, AnUntestedDeviceRunsOneThingAtATime) {
  const Outcome outcome = run_overlapped("", "--set logic.instructions.overlap=auto");
  EXPECT_FALSE(outcome.check(instructions).metrics.listed.contains("rounds_beside_memory"));
}

TEST(HiddenRounds, TheyFillTheWaitOfTheFadeTestAndDoNotShortenIt) {
  const Outcome outcome = run_checks(
      "--only memory.fade,logic.instructions --set memory.fade.wait=1s --set logic.instructions.overlap=on "
      "--set logic.instructions.results=4",
      "units:count=4,quarter=3");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(hidden_rounds_of(outcome), 1);
  EXPECT_GE(outcome.check("memory.fade").seconds, Seconds(2));
}

TEST(HiddenRounds, TheirDefectsAreNamedInTheChecksOwnTurnAndOutlastACrashBeforeIt) {
  const Outcome outcome =
      run_overlapped(all_defects, "--set logic.instructions.results=256 --set logic.instructions.rounds=4");
  EXPECT_THAT(outcome.codes(), ElementsAre("compute-unit"));
  EXPECT_EQ(outcome.check("memory.backgrounds").status, Status::pass);
  const std::vector<FaultyForm>& faulty = outcome.check(instructions).forms.value().faulty;
  const auto form = [&](const char* name) {
    return filtered(faulty, [&](const FaultyForm& one) { return one.name == name; }).at(0);
  };
  // Nothing but the sweeps brings this one out.
  EXPECT_EQ(form("cl.add.u32").lanes.at(0).where, (Lane{.unit = 1, .lane = 5, .quarter = 3}));
  const WrongResult rare = form("cl.sub.u32").example.value();
  EXPECT_EQ(rare.where, (Lane{.unit = 2, .lane = 6, .quarter = 3}));
  EXPECT_EQ(rare.wrong_replays, rare.replays);
  EXPECT_THAT(form("cl.sub.u32").needs, testing::IsEmpty());
  EXPECT_EQ(form("cl.mul.lo.u32").example.value().where, (Lane{.unit = 3, .lane = 7, .quarter = 3}));
  EXPECT_THAT(form("cl.mul.lo.u32").needs, ElementsAre(Circumstance::memory_traffic));

  EXPECT_THAT(outcome.device().findings.at(0).command.value(), testing::HasSubstr("memory.backgrounds"));

  // One round takes every warp slot in turn.
  const Outcome once = run_overlapped(all_defects, "--set logic.instructions.results=8");
  EXPECT_EQ(hidden_rounds_of(once), 1);
  for (const char* name : {"cl.xor.b32", "cl.and.b32"})
    EXPECT_TRUE(contains(once.check(instructions).forms.value().faulty, name, &FaultyForm::name)) << name;

  const Outcome stopped = run_overlapped(all_defects, "--stop-on-error");
  EXPECT_TRUE(stopped.check(instructions).forms.value().faulty.at(0).example);

  const Outcome crashed =
      run_overlapped(std::string(all_defects) +
                     "slow:kernel=sweep_scatter,ns=1,mark=1;crash:call=clEnqueueNDRangeKernel,marked=1");
  EXPECT_EQ(crashed.check("memory.scatter").status, Status::error);
  EXPECT_EQ(crashed.exit_code, 1);
  EXPECT_THAT(crashed.check(instructions).faults.at(0).detail, testing::HasSubstr("in compute unit"));
}

TEST(HiddenRounds, MemoryThatSlowsDownAfterItsCleanSweepIsNotCountedAsFast) {
  // The sleeps alone bring the true rate to about 0.1 GB/s.
  const Outcome outcome = run_checks(
      "--only memory.backgrounds,logic.instructions --set logic.instructions.overlap=on --set "
      "logic.instructions.results=4 "
      "--set logic.instructions.rounds=4 --min-bandwidth 0.5",
      "units:count=4,quarter=3;slow:kernel=sweep_invert,from=4,ns=20000");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_LT(outcome.check("memory.backgrounds").metrics.bytes_per_second, 0.5e9);
}

TEST(HiddenRounds, AnAllocationThatFailsOnlyPutsThemOff) {
  const Outcome outcome =
      run_overlapped("slow:kernel=fill_swept,ns=1,mark=1;fail:call=clCreateBuffer,marked=1,nth=4,code=5");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_FALSE(outcome.check(instructions).metrics.listed.contains("rounds_beside_memory"));
}

TEST(HiddenRounds, ALaunchThatLeavesOutAGroupFailsTheCardAndSparesTheLaterChecks) {
  const Outcome outcome = run_overlapped("partial:kernel=search_*,nth=2");
  EXPECT_THAT(outcome.codes(), ElementsAre("launch-did-not-run"));
  EXPECT_EQ(outcome.check("memory.backgrounds").status, Status::pass);
}

TEST(HiddenRounds, ABadCellIsStillFoundInEverySweep) {
  const std::string stuck = "stuck:offset=5M,bit=3,value=1";
  const Outcome hidden = run_overlapped(stuck);
  const Outcome apart = run_overlapped(stuck, "--set logic.instructions.overlap=off");
  EXPECT_EQ(hidden_rounds_of(hidden), 1);
  EXPECT_EQ(hidden.codes(), apart.codes());
  EXPECT_EQ(hidden.check("memory.backgrounds").tally.words, apart.check("memory.backgrounds").tally.words);
  EXPECT_EQ(hidden.check(instructions).status, Status::pass);
}

}  // namespace
}  // namespace gpuvet::test
