// What a card has on record, through NVML, the kernel log and sysfs.
#include <gmock/gmock.h>

#include <csignal>

#include "base/text.hpp"
#include "model/names.hpp"
#include "sensors/driver_events.hpp"
#include "support/sensed.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

// "fail replace: worn-out"
std::string judgement(const Outcome& outcome) {
  return fmt::format("{} {}: {}", name_of(outcome.device().verdict), name_of(outcome.device().action.value()),
                     join(outcome.codes(), " "));
}

std::string status_of(const Environment& environment) {
  return judgement(run_gpuvet("status --format json", environment));
}

TEST(Records, EachKindOfDamageGivesItsVerdictAndAction) {
  for (const auto& [readings, expected] : std::vector<std::pair<const char*, const char*>>{
           {"sram=1", "fail replace: worn-out"},
           {"unrepairable=1", "fail replace: worn-out"},
           {"rows=512", "fail replace: worn-out"},
           {"retired=60", "fail replace: worn-out"},
           {"failed=1", "fail replace: row-remap-failed"},
           {"retired=12", "pass retest: damaged"},
           {"no_spares=1", "pass retest: damaged"},
           {"inforom=14", "pass retest: damaged"},
           {"recovery=1", "fail reset: recovery-needed"},
           {"recovery=2", "fail reboot: recovery-needed"},
           {"error=15", "fail reboot: recovery-needed"},
           {"life_uncorrected=3", "pass retest: earlier-errors"},
           {"life_corrected=50000", "pass retest: earlier-errors"},
           {"xid=79", "fail reboot: hardware-event"},
           {"xid=48", "fail reset: hardware-event"},
           {"xid=94", "pass reset: driver-event"},
           {"celsius=104", "pass check-cooling: overheated"},
           {"celsius=91 slowdown_celsius=89", "pass check-cooling: overheated"},
           {"memory_celsius=96 memory_limit=95", "pass check-cooling: overheated"},
           {"fan=0 celsius=85", "pass check-cooling: fan-stopped"},
           {"link_fatal=0:1", "pass reseat: link-errors"},
           {"link_corrected=0:900", "pass reseat: link-errors"}}) {
    EXPECT_EQ(status_of(with_nvml(readings)), expected) << readings;
  }
}

TEST(Records, SoundCardsOfEveryKindGiveNoFinding) {
  for (const char* readings :
       {"corrected=9 life_corrected=400 rows=7 retired=2 link_corrected=9000:9002 link_fatal=1",  // some
                                                                                                  // years old
        "xid=13", "xid=31", "xid=43", "xid=45",  // another program's fault
        "corrected=- uncorrected=- rows=- sram=- no_spares=- recovery=- fan=0 celsius=41",  // a consumer card
                                                                                            // at rest
        "width=4 generation=1 max_generation=5 mhz=210",                                    // an idle link
        "limit=500000 reasons=0x4 celsius=84 slowdown_celsius=89 memory_celsius=90 memory_limit=95 fan=90",
        "mig=1 rows=- processes=-", "processes=3 busy=100"}) {
    EXPECT_EQ(status_of(with_nvml(readings)), "pass none: ") << readings;
  }
}

TEST(Records, ALaptopUnderLoadGivesNoFinding) {
  const Outcome outcome = run_sensed(
      "limit=80000 default_limit=115000 mhz=1100 max_mhz=2100 reasons=0x4 width=8 max_width=8 corrected=- "
      "uncorrected=-",
      std::string(for_a_second) + " --strict");
  EXPECT_EQ(judgement(outcome), "pass none: ");
}

TEST(Records, StatusOpensNoDeviceAndSaysThatItTestedNothing) {
  const Scratch scratch;
  Environment traced = with_nvml("processes=2", ";trace");
  traced["FAULT_LAYER_LOG"] = scratch / "log";
  const Outcome outcome = run_gpuvet("status --report " + scratch / "r.json", traced);
  EXPECT_EQ(outcome.exit_code, 0);
  const Report saved = run_gpuvet("report --format json " + scratch / "r.json").report;
  EXPECT_TRUE(saved.plan.records_only);
  EXPECT_TRUE(saved.devices.at(0).checks.empty());
  EXPECT_EQ(saved.devices[0].health.shared, true);
  EXPECT_EQ(saved.devices[0].health.properties.reads_kernel_log, false);
  EXPECT_THAT(scratch.read("log"),
              testing::AllOf(HasSubstr("clGetDeviceInfo"), testing::Not(HasSubstr("clCreate"))));
  EXPECT_EQ(run_gpuvet("report " + scratch / "r.json").out, outcome.out);
}

TEST(Records, StatusOfACardWithNoRecordsIsNoPass) {
  EXPECT_EQ(status_of(with_faults("gpu")), "inconclusive none: nothing-verified");
}

TEST(KernelLog, EachVendorsLinesAreClassedAndJoinedByAddress) {
  const auto classed = [](const std::string& line, const char* start = "3,7,99,-;") {
    const auto event = sensors::event_in_record(start + line, "0000:3b:00.0");
    return event ? fmt::format("{} {}", event->name, name_of(event->harm)) : "";
  };
  EXPECT_EQ(classed("NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus."), "Xid 79 hardware");
  EXPECT_EQ(classed("NVRM: Xid (PCI:0000:3b:00): 31, pid=9, name=python"), "Xid 31 none");
  EXPECT_EQ(classed("NVRM: Xid (PCI:0000:5e:00): 79, name=0000:3b:00.0"), "");
  EXPECT_EQ(classed("NVRM: Xid (PCI:0000:3b:00): 79, written by a user", "12,7,99,-;"), "");
  EXPECT_EQ(classed("nvidia 0000:3b:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Inaccessible"),
            "AER fatal hardware");
  EXPECT_EQ(
      classed(
          "nvidia 0000:3b:00.0: PCIe Bus Error: severity=Uncorrectable (Non-Fatal), type=Transaction Layer"),
      "AER non-fatal lesser");
  EXPECT_EQ(classed("nvidia 0000:3b:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer"),
            "AER corrected none");
  EXPECT_EQ(classed("amdgpu 0000:3b:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block"),
            "RAS uncorrectable hardware");
  EXPECT_EQ(classed("amdgpu 0000:3b:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block"),
            "");
  EXPECT_EQ(classed("amdgpu 0000:3b:00.0: amdgpu: ring gfx_0.0.0 timeout, signaled seq=1"), "timeout none");
  EXPECT_EQ(classed("amdgpu 0000:3b:00.0: amdgpu: GPU reset begin!"), "reset lesser");
  EXPECT_EQ(classed("i915 0000:3b:00.0: [drm] *ERROR* GT0: Failed to reset chip"), "failed reset hardware");
  EXPECT_EQ(classed("xe 0000:3b:00.0: [drm] GT0: Engine reset: engine_class=ccs"), "timeout none");
}

TEST(KernelLog, AnEarlierErrorWarnsAndOneDuringTheRunFails) {
  const SampleMachine machine;
  const std::string line =
      "amdgpu 0000:f1:00.0: amdgpu: 1 uncorrectable hardware errors detected in <b>umc</b> block";
  machine.write("dev/kmsg", "3,1,5,-;" + line + "\n3,2,6,-;" + line + "\n");
  const Outcome earlier = run_briefly("--report " + machine / "r.html", machine.environment());
  EXPECT_EQ(judgement(earlier), "pass reset: driver-event");
  EXPECT_EQ(earlier.device().health.events.at(0).count, 2);
  EXPECT_FALSE(earlier.device().health.events[0].during_run);
  EXPECT_THAT(machine.read("r.html"), HasSubstr("detected in &#60;b&#62;umc"));

  Child run(gpuvet_command(
                "--memory 8M --format json --only memory.address.own --duration 600 --stop-on-error --log " +
                machine / "log"),
            machine.environment());
  ASSERT_TRUE(run.await_error_text("memory.address.own"));
  std::ofstream(machine / "dev/kmsg", std::ios::app) << "3,3,7,-;" << line << "\n";
  ::kill(run.id(), SIGTERM);
  const Outcome during = run.wait();
  EXPECT_EQ(during.exit_code, 1);
  EXPECT_EQ(during.codes().at(0), "hardware-event");
}

TEST(AmdRecords, EveryBlockAndBadPageCounts) {
  const SampleMachine machine;
  machine.set("ras/umc_err_count", "ue: 0\nce: 4");
  machine.set("ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R");
  EXPECT_EQ(status_of(machine.environment()), "pass none: ");
  machine.set("ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : F");
  machine.set("ras/aca_gfx", "ue: 0\nce: 0\nde: 2");
  const Outcome outcome = run_gpuvet("status --format json", machine.environment());
  EXPECT_EQ(judgement(outcome), "pass reset: damaged earlier-errors");
  EXPECT_EQ(outcome.device().health.damage.uncorrectable_by_block.at("gfx"), 2);
}

}  // namespace
}  // namespace gpuvet::test
