// The whole program, on the fault layer's GPUs and the stand-in for NVML.
#include <gmock/gmock.h>

#include "support/sensed.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Nvml, AHealthyCardAtItsPowerLimitWithOldErrorsAndAnIdleLinkPassesStrictly) {
  const Outcome outcome = run_sensed(
      "reasons=0x4 corrected=9 life_corrected=120 rows=3 replays=5000 width=2:16 generation=1 "
      "max_generation=5",
      std::string(for_a_second) + " --strict --max-temp 85");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.codes(), IsEmpty());
  const Health& health = outcome.device().health;
  EXPECT_EQ(health.properties.serial, "serial-1");
  EXPECT_EQ(health.properties.vbios, "96.00.01");
  EXPECT_EQ(health.watts.value().highest, 350);
  EXPECT_EQ(health.memory_mhz.value().highest, 3200);
  EXPECT_EQ(health.remapped_rows.value().last, 3U);
  EXPECT_TRUE(health.slowed.contains("power-limit"));
  EXPECT_THAT(health.samples, testing::Contains(testing::Field(&Sample::bytes_per_second, testing::Gt(0))));
  EXPECT_EQ(outcome.device().memory.free_bytes, 30 * mib);
}

// 30 s is the shortest burn that has time for trials.
TEST(Nvml, ABurnUnderThePowerLimitTriesTheOtherLoads) {
  const Outcome outcome = run_sensed("milliwatts=350000", "--only burn.power --set burn.power.time=30",
                                     ";slow:kernel=multiply,ns=20000");
  const CheckResult& burn = outcome.check("burn.power");
  EXPECT_EQ(burn.metrics.loads_tried.value(), 4);
  EXPECT_THAT(burn.notes, testing::Contains(HasSubstr("50%")));
  EXPECT_EQ(outcome.exit_code, 0);
}

TEST(Nvml, TheTimeAtLowPowerBeforeAReloadCountsAsItsIdleTime) {
  const auto idle_seconds = [](const std::string& readings, const std::string& more = "") {
    const std::string checks = "--level standard --only memory.fade,burn.reload --set memory.fade.wait=1s ";
    return run_sensed(readings, checks + "--set burn.reload.time=0.1 " + more)
        .check("burn.reload")
        .metrics.listed.at("idle_seconds");
  };
  EXPECT_LT(idle_seconds("milliwatts=100000"), 10);
  EXPECT_EQ(idle_seconds("milliwatts=350000"), 10);
  EXPECT_EQ(idle_seconds("milliwatts=100000", "--set burn.reload.idle=1"), 1);
}

TEST(Nvml, AnUncorrectableErrorFailsItsOwnCardEvenInTheShortestRun) {
  const Outcome outcome = run_sensed("uncorrected=0:1", "", "", 2);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.codes(), ElementsAre("ecc-uncorrectable"));
  EXPECT_EQ(outcome.device(1).verdict, Verdict::pass);
  EXPECT_EQ(outcome.device(1).health.properties.serial, "serial-2");
}

TEST(Nvml, CountersSpanARestartOfTheWorker) {
  const Scratch scratch;
  const Outcome outcome = run_sensed("uncorrected=0:1 once=" + scratch / "read", "",
                                     ";crash:call=clEnqueueNDRangeKernel,once=" + scratch / "crashed");
  EXPECT_THAT(outcome.codes(), ElementsAre("ecc-uncorrectable", "worker-died"));
}

TEST(Nvml, AFailedRemapFails) {
  EXPECT_THAT(run_sensed("failed=1").codes(), ElementsAre("row-remap-failed"));
}

TEST(Nvml, PoorHealthWarnsAndFailsOnlyUnderStrict) {
  const std::string readings = "corrected=0:4 reasons=0xc8 replays=0:900";
  const Outcome lenient = run_sensed(readings, for_a_second);
  EXPECT_EQ(lenient.exit_code, 0);
  EXPECT_THAT(lenient.codes(),
              ElementsAre("ecc-corrected", "thermal-slowdown", "hardware-slowdown", "link-replays"));
  EXPECT_EQ(run_sensed(readings, "--strict").exit_code, 1);
}

TEST(Nvml, MaxTempStopsOnlyTheHotCard) {
  const Outcome outcome =
      run_sensed("celsius=60:91", "--only memory.stress --set memory.stress.time=3s --max-temp 90", "", 2);
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.codes(), ElementsAre("max-temp-reached"));
  EXPECT_THAT(outcome.device().findings.at(0).message, HasSubstr("91 C"));
  EXPECT_EQ(outcome.check("memory.stress").status, Status::skip);
  EXPECT_EQ(outcome.device(1).verdict, Verdict::pass);
}

TEST(Nvml, AnUnsupportedReadingIsNullAndLeavesTheGuardOff) {
  const Outcome outcome = run_sensed("celsius=- uncorrected=- rows=- width=-", "--max-temp 1 --strict");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.codes(), ElementsAre("max-temp-not-active"));
  EXPECT_THAT(outcome.out, HasSubstr("\"ecc_uncorrectable\": null"));
}

TEST(Nvml, ACallThatBlocksDoesNotStallTheChecksAndIsNoPass) {
  for (const std::string function :
       {"nvmlInit_v2", "nvmlDeviceGetMemoryInfo", "nvmlDeviceGetTotalEccErrors"}) {
    const Outcome outcome = run_sensed("block=" + function, "--hang-timeout 2");
    EXPECT_EQ(outcome.check("memory.address.own").status, Status::pass) << function;
    EXPECT_THAT(outcome.codes(), ElementsAre("card-unreadable")) << function;
  }
}

TEST(Nvml, SamplesDoNotHideAHang) {
  const Outcome outcome = run_sensed("", "--hang-timeout 1 --deadline 9", ";stall");
  EXPECT_THAT(outcome.codes(), ElementsAre("hang"));
  EXPECT_GT(outcome.device().health.samples.size(), 2U);
}

}  // namespace
}  // namespace gpuvet::test
