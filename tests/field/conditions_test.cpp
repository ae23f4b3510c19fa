// Conditions under which other testers have misled their users, where no other folder has the case.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "fleet/reports/sample_fleet.hpp"
#include "serialize/json.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Field, DevicesThatAllDoNothingAlikeAllFail) {
  const Outcome outcome = run_checks("--only memory.march", "gpu;idle", 2);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.codes(), (Words{"launch-did-not-run", "launch-did-not-run"}));
}

TEST(Field, ACheckGivesTheSameResultAloneAndAfterAnother) {
  const std::string fault = "stuck:offset=0x1040,bit=3,value=1";
  const Outcome alone = run_checks("--memory 2M --only memory.backgrounds", fault);
  const Outcome later = run_checks("--memory 2M --only memory.inversions.solid,memory.backgrounds", fault);
  EXPECT_GT(alone.check("memory.backgrounds").tally.words, 0);
  EXPECT_EQ(later.check("memory.backgrounds").tally.read_as_one,
            alone.check("memory.backgrounds").tally.read_as_one);
}

TEST(Field, WhatAnEarlierPassLeftCannotStandInForALaunch) {
  const Scratch scratch;
  const std::string arguments = "--device cpu --memory 2M --only memory.inversions.solid --format json";
  Environment traced = with_faults("trace:call=none");
  traced["FAULT_LAYER_LOG"] = scratch / "log";
  ASSERT_EQ(run_gpuvet(arguments, traced).exit_code, 0);
  const Words launches = split(scratch.read("log"), '\n');
  const std::string second_pass_is_idle = "idle:from=" + std::to_string(launches.size() + 8);
  EXPECT_EQ(run_gpuvet(arguments + " --passes 9", with_faults(second_pass_is_idle)).codes(),
            Words{"launch-did-not-run"});
}

TEST(Field, AnImpossibleSizeOrAnUnknownCheckMakesNoOpenClCall) {
  const Scratch scratch;
  Environment traced = with_faults("gpu;trace");
  traced["FAULT_LAYER_LOG"] = scratch / "log";
  for (const char* arguments :
       {"--memory 64x", "--memory -1", "--memory 0", "--memory 101%", "--only nosuch"}) {
    const Outcome outcome = run_gpuvet(arguments, traced);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(arguments));
  }
  EXPECT_EQ(scratch.read("log"), "");
}

TEST(Field, TwoIdenticalCardsOfAnUnknownMakeMultiplySkinnyMatricesAtOnce) {
  const Outcome outcome =
      run_gpuvet("--only blas.sgemm.buffer --case skinny.exact --set blas.*.size=1024 --format json",
                 with_faults("gpu:vendor=Acme,name=Roadrunner,memory=256M", 2));
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  ASSERT_EQ(outcome.report.devices.size(), 2U);
  for (const DeviceReport& device : outcome.report.devices) {
    EXPECT_EQ(device.info.vendor, "Acme");
    EXPECT_EQ(device.checks.at(0).status, Status::pass);
  }
}

TEST(Field, ABurnThatIsGivenTooLittleMemoryAdvisesMore) {
  const Outcome outcome = run_gpuvet("burn 1 --memory 1% --format json", with_faults("gpu"));
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.codes(), Words{"memory-not-allocated"});
  EXPECT_THAT(outcome.device().findings.at(0).next_step, HasSubstr("more with --memory"));
}

// A deep queue would take minutes to drain here, and the deadline would make the run inconclusive.
TEST(Field, ATimedRunHasNoQueueToDrain) {
  run_checks("--only memory.stress --set memory.stress.time=0");
  const Outcome outcome = run_checks(
      "--only memory.stress --set memory.stress.time=1 --duration 2 --deadline 40", "slow:ns=5000");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
}

// Not even root can write in /proc.
TEST(Field, ARunNeedsNoWritableFolderOfItsOwn) {
  Words command = gpuvet_command("--device cpu --memory 1M --only api.fill");
  command.insert(command.begin(), {"/bin/sh", "-c", "cd /proc && exec \"$@\"", "sh"});
  const Outcome outcome =
      Child(command, {{"HOME", "/proc"}, {"TMPDIR", "/proc"}, {"GPUVET_CACHE_DIR", "/proc/cache"}}).wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

TEST(Field, ACardAFifthSlowerThanItsSevenTwinsIsSlowAndNotWrong) {
  Report node = sample_node("a", 8);
  scale_memory_rate(node, 3, 0.8);
  const Scratch scratch;
  scratch.write("a.json", to_json(node));
  const Outcome outcome = run_gpuvet("fleet merge " + scratch / "a.json");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("slow"));
}

TEST(Field, MemoryThatNoCheckFinishedIsNotCalledTested) {
  const Scratch scratch;
  const Outcome outcome = run_checks(
      "--only memory.march --format text --report " + scratch / "r.prom" + " --report " + scratch / "r.xml",
      "idle:kernel=sweep_invert");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("Memory: 8 MiB")));
  EXPECT_THAT(scratch.read("r.prom"), ContainsRegex("memory_tested_bytes[^\n]* 0\n"));
  EXPECT_THAT(scratch.read("r.xml"), testing::Not(HasSubstr("8 MiB of")));
}

// The wait passes the 15 s that a GPU gets, and costs no processor time.
TEST(Field, AStarvedCpuDeviceIsNotCalledHung) {
  const Outcome outcome = run_checks("--only api.fill", "block:call=clEnqueueFillBuffer,nth=2,ms=16500");
  EXPECT_EQ(outcome.codes(), Words{});
}

TEST(Field, ADriverWhoseClockStandsStillCannotClearAFloor) {
  const Outcome outcome = run_checks(
      "--only transfer.pinned,transfer.duplex,transfer.copy,blas.sgemm.buffer "
      "--set transfer.*.mib=1 --set blas.*.size=128 --min-flops 10T",
      "clockless");
  EXPECT_NE(outcome.exit_code, 0);
  EXPECT_LT(outcome.check("blas.sgemm.buffer").metrics.flops_per_second.value(), 1e13);
  for (const char* check : {"transfer.pinned", "transfer.duplex", "transfer.copy"})
    EXPECT_LT(outcome.check(check).metrics.bytes_per_second.value(), 1e14) << check;
}

}  // namespace
}  // namespace gpuvet::test
