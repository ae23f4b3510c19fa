// Cards that other testers have passed, each beside a sound one that looks like it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "support/sensed.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

TEST(FalsePass, ATwinWithoutADriverIsNamedUnlessTheDevicesWereChosen) {
  const SampleMachine machine;
  machine.add_card("0000:f9:00.0", "0x1002", "0x74a1", "");
  const Outcome outcome = run_briefly("", machine.environment());
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.codes(), Words{"card-without-driver"});
  EXPECT_THAT(outcome.report.findings.at(0).message, HasSubstr("0000:f9:00.0"));
  EXPECT_EQ(run_briefly("--device 0", machine.environment()).exit_code, 0);
  Environment chosen = machine.environment();
  chosen["ROCR_VISIBLE_DEVICES"] = "0";
  EXPECT_EQ(run_briefly("", chosen).exit_code, 0);
}

TEST(FalsePass, OtherCardsOnTheBusAreNoAlarmUntilOneFallsOff) {
  const SampleMachine machine;
  machine.add_card("0000:02:00.0", "0x1a03", "0x2000", "");          // the board's management VGA
  machine.add_card("0000:03:00.0", "0x8086", "0x4680", "");          // the processor's own graphics
  machine.add_card("0000:04:00.0", "0x1002", "0x74a1", "vfio-pci");  // in a virtual machine
  for (int bus = 11; bus < 18; ++bus)
    machine.add_card(fmt::format("0000:{}:00.0", bus), "0x1002", "0x74a1",
                     "amdgpu");  // outside this container
  EXPECT_EQ(run_briefly("--strict", machine.environment()).codes(), Words{});
  machine.set("config", "\xff\xff\xff\xff", "0000:11:00.0");
  const Outcome fallen = run_briefly("", machine.environment());
  EXPECT_NE(fallen.exit_code, 0);
  EXPECT_THAT(fallen.report.findings.at(0).message, HasSubstr("0000:11:00.0"));
}

TEST(FalsePass, CountsThatCannotBeReadAgainAreUnknown) {
  const Outcome outcome = run_sensed("uncorrected=0:-");
  EXPECT_EQ(outcome.codes(), Words{"counts-unknown"});
  EXPECT_EQ(outcome.device().health.counts_current, false);
}

TEST(FalsePass, ACardWhoseCountsBeginToHangIsUnreadable) {
  const Outcome outcome = run_sensed("uncorrected=0:block", "--hang-timeout 8s");
  EXPECT_EQ(outcome.codes(), Words{"card-unreadable"});
  EXPECT_EQ(outcome.device().health.counts_current, false);
}

TEST(FalsePass, ADriverThatStartsToDemandAResetFailsItsCard) {
  const Outcome outcome = run_sensed("error=0:16@45", for_a_second);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.device().action, Action::reset);
}

TEST(FalsePass, UncorrectableErrorsFromBeforeTheRunAreShown) {
  for (const auto& [readings, status] : {std::pair{"uncorrected=4731", 1}, {"life_uncorrected=4731", 0}}) {
    const Outcome outcome = run_sensed(readings);
    EXPECT_EQ(outcome.exit_code, status);
    EXPECT_GT(outcome.device().action, Action::none);
    EXPECT_EQ(outcome.codes(), Words{"earlier-errors"});
    EXPECT_THAT(outcome.device().findings.at(0).message, HasSubstr("4,731"));
    EXPECT_EQ(run_sensed(readings, "--strict").exit_code, 1);
  }
}

TEST(FalsePass, EveryTemperatureIsHeldToItsOwnLimit) {
  const SampleMachine machine;
  for (const auto& [file, text] : std::map<std::string, std::string>{{"temp1_label", "edge"},
                                                                     {"temp1_input", "66000"},
                                                                     {"temp2_label", "junction"},
                                                                     {"temp2_input", "95000"},
                                                                     {"temp2_crit", "110000"},
                                                                     {"temp3_label", "mem"},
                                                                     {"temp3_input", "70000"},
                                                                     {"fan1_input", "1500"}}) {
    machine.set("hwmon/hwmon0/" + file, text);
  }
  const Outcome sound = run_briefly("--max-temp 85", machine.environment());
  EXPECT_EQ(sound.codes(), Words{});
  const Health& health = sound.device().health;
  EXPECT_EQ(health.celsius.value().highest, 66);
  EXPECT_EQ(health.junction_celsius.value().highest, 95);
  EXPECT_EQ(health.memory_celsius.value().highest, 70);
  EXPECT_EQ(health.fan_rpm.value().highest, 1500);
  machine.set("hwmon/hwmon0/temp2_input", "110000");
  const Outcome hot = run_briefly(std::string(for_a_second) + " --max-temp 85", machine.environment());
  EXPECT_EQ(hot.codes(), (Words{"max-temp-reached", "overheated"}));
  EXPECT_EQ(hot.device().action, Action::check_cooling);
}

TEST(FalseAlarm, AnImpossibleTemperatureIsNotedAndIgnored) {
  const Outcome outcome = run_sensed("celsius=2112:50", "--max-temp 85 --strict");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.device().notes, testing::Contains(HasSubstr("2112")));
}

TEST(FalsePass, TheLinkIsJudgedUnderLoad) {
  const std::string transfers = "--only transfer.pinned --set transfer.pinned.mib=4 --duration 2";
  EXPECT_THAT(run_sensed("generation=1 max_generation=5", transfers).codes(), testing::Contains("slow-link"));
  EXPECT_THAT(run_sensed("generation=1:5 max_generation=5", transfers).codes(),
              testing::Not(testing::Contains("slow-link")));
}

TEST(FalsePass, ALowPowerLimitAndLowClocksEachWarn) {
  const Outcome capped = run_sensed("limit=200000 mhz=600", for_a_second);
  EXPECT_EQ(capped.codes(), Words{"power-capped"});
  EXPECT_THAT(capped.device().findings.at(0).message, testing::AllOf(HasSubstr("200"), HasSubstr("700")));
  EXPECT_EQ(run_sensed("mhz=600", std::string(for_a_second) + " --strict").codes(), Words{"low-clocks"});
}

TEST(FalsePass, ACardFarUnderItsOwnLimitIsSlowUnlessItWasShared) {
  const Outcome alone = run_sensed("bus_bits=5120", for_a_second);
  EXPECT_EQ(alone.exit_code, 0);
  EXPECT_EQ(alone.codes(), Words{"slow"});
  EXPECT_EQ(alone.device().shares.at(0).limit, 4096e9);
  const Outcome shared = run_sensed("bus_bits=5120 processes=2", for_a_second);
  EXPECT_EQ(shared.codes(), Words{});
  EXPECT_EQ(shared.device().health.shared, true);
  EXPECT_EQ(run_sensed("bus_bits=5120 mig=1", for_a_second).codes(), Words{});
}

TEST(FalsePass, ATwinAtAFractionOfTheOthersRateIsNamedInTheRunAndAgainstABaseline) {
  const Scratch scratch;
  const std::string arguments =
      "--memory 8M --only memory.stress --set memory.stress.time=2.5s --format json ";
  const Outcome outcome = run_gpuvet(arguments, with_faults("gpu;slow:device=1,ns=20000", 2));
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.device(0).findings, testing::IsEmpty());
  EXPECT_EQ(outcome.device(1).findings.at(0).code, "slow");
  scratch.write("good.json", outcome.out);
  const Outcome later =
      run_gpuvet(arguments + "--baseline " + scratch / "good.json", with_faults("gpu;slow:ns=20000"));
  EXPECT_EQ(later.codes(), Words{"slow"});
  scratch.write("bad.json", "{}");
  const Outcome refused = run_gpuvet("--baseline " + scratch / "bad.json");
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("bad.json"));
}

TEST(FalsePass, ACardThatIsLessThanItsNameSaysSo) {
  const Outcome outcome = run_briefly("", with_faults("gpu:name=NVIDIA H100 80GB HBM3"));
  EXPECT_EQ(outcome.codes(), Words{"claims-differ"});
  EXPECT_THAT(outcome.device().findings.at(0).message,
              testing::AllOf(HasSubstr("80GB"), HasSubstr("32 MiB")));
}

TEST(FalsePass, APciIdOfAnotherModelIsNamedOnlyBesideOtherEvidence) {
  const SampleMachine machine;
  machine.set("vendor", "0x10de");
  machine.set("device", "0x0dc4");
  machine.write("usr/share/misc/pci.ids",
                "10dd  Other\n\t0dc4  Other\n10de  NVIDIA\n# a remark\n\t0dc4  GF106 [GeForce GTS 450]\n");
  const Outcome renamed =
      run_briefly("", machine.environment(with_faults("gpu:name=GeForce GTX 1050 Ti 4GB")));
  EXPECT_EQ(renamed.codes(), Words{"claims-differ"});
  EXPECT_THAT(renamed.device().findings.at(0).message,
              testing::AllOf(HasSubstr("10de:0dc4"), HasSubstr("GTS 450")));
  EXPECT_EQ(run_briefly("", machine.environment(with_faults("gpu:name=GeForce GTX 1050 Ti"))).codes(),
            Words{});
}

TEST(FalsePass, TimeSuspendedIsNeitherWorkNorSlowness) {
  Child run(gpuvet_command("burn 2 --memory 8M --load fp32 --format json"), with_faults("gpu"));
  ASSERT_TRUE(run.await_error_text("Mock GPU"));
  std::this_thread::sleep_for(Seconds(0.8));
  const std::vector<int> workers = run.children();
  for (const int signal : {SIGSTOP, SIGCONT}) {
    for (const int id : workers) ::kill(id, signal);
    ::kill(run.id(), signal);
    if (signal == SIGSTOP) std::this_thread::sleep_for(Seconds(4));
  }
  const Outcome outcome = run.wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_GT(outcome.report.seconds - outcome.check("burn.power").seconds, Seconds(3.9));
  EXPECT_GE(outcome.check("burn.power").seconds, Seconds(1.9));
}

TEST(FalsePass, OnlyMemoryThatWasComparedCountsAsTested) {
  const auto tested = [](const std::string& checks) {
    return run_checks("--only " + checks).device().memory.tested_bytes;
  };
  EXPECT_EQ(tested("memory.address.bits"), 8U * 38 * 4);
  EXPECT_LT(tested("memory.retention"), 2 * mib);
  EXPECT_EQ(tested("memory.address.*"), 8 * mib);
}

TEST(FalseAlarm, ACompilerThatIsWrongEverywhereIsNoReasonToReturnTheCard) {
  const Outcome outcome = run_checks("--only logic.atomics.local",
                                     "units:count=4;miscompile:from== answer%3B,to== answer ^ 4%3B");
  EXPECT_EQ(outcome.codes(), Words{"compiler-suspect"});
  EXPECT_EQ(outcome.device().action, Action::change_driver);
}

}  // namespace
}  // namespace gpuvet::test
