// Whatever the driver does, the run comes back with a report.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "os/files.hpp"
#include "supervisor/stop_controller.hpp"
#include "supervisor/watchdog.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string three_checks = "--only memory.address.own,memory.march,memory.random ";
const std::string endless =
    "--device all --memory 4M --format json --only memory.random,memory.stress --set memory.stress.time=1h";

bool ends_soon(int process) {
  for (int look = 0; look < 1000; ++look) {
    const std::string status =
        os::read_small_file("/proc/" + std::to_string(process) + "/status").value_or("zombie");
    if (status.find("zombie") != std::string::npos) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

TEST(Supervisor, TestsSeveralDevicesAndBlamesOnlyTheBadOne) {
  const Outcome outcome = run_checks(three_checks, "gpu;stuck:device=1", 3);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.device(0).verdict, Verdict::pass);
  EXPECT_EQ(outcome.device(1).verdict, Verdict::fail);
  EXPECT_EQ(outcome.device(2).verdict, Verdict::pass);
}

TEST(Supervisor, AFindingsCommandReproducesIt) {
  const Outcome first = run_checks(three_checks, "gpu;stuck:device=1", 2);
  const std::string command = first.device(1).findings.at(0).command.value_or("");
  const Outcome again =
      run_gpuvet(command.substr(7) + " --format json", with_faults("gpu;stuck:device=1", 2));
  ASSERT_EQ(again.report.devices.size(), 1);
  EXPECT_EQ(again.device().checks.at(0).faults.at(0).offset,
            first.device(1).checks.at(0).faults.at(0).offset);
}

TEST(Supervisor, AWaitThatNeverReturnsIsAHangAndTheOthersFinish) {
  for (const char* fault :
       {"stall:device=0,kernel=sweep_invert,nth=6", "block:device=0,call=clEnqueueNDRangeKernel,nth=16"}) {
    const Outcome outcome = run_checks(three_checks + "--hang-timeout 3", fault, 2);
    EXPECT_EQ(outcome.exit_code, 1) << fault;
    EXPECT_EQ(outcome.check("memory.march").status, Status::hung);
    EXPECT_EQ(outcome.check("memory.random").status, Status::skip);
    EXPECT_THAT(outcome.codes(), ElementsAre("hang"));
    EXPECT_EQ(outcome.device(1).verdict, Verdict::pass);
  }
}

TEST(Supervisor, WaitingDoesNotSpinACore) {
  const Scratch folder;
  Environment environment = with_faults("gpu;stall;trace:call=clGetEventInfo");
  environment["FAULT_LAYER_LOG"] = folder / "log";
  const Outcome outcome =
      run_gpuvet("--memory 8M --format json --only memory.random --hang-timeout 2", environment);
  EXPECT_THAT(outcome.codes(), ElementsAre("hang"));
  // A worker waits 14 s at most here, in naps that grow to 2 ms. One that spun would ask a million times.
  EXPECT_THAT(std::ranges::count(folder.read("log"), '\n'),
              testing::AllOf(testing::Gt(1), testing::Lt(20'000)));
}

TEST(Supervisor, ACrashOrADriverErrorCostsOnlyItsCheck) {
  for (const auto& [kind, code] : {std::pair{"crash", "worker-died"}, {"fail", "driver-error"}}) {
    const Scratch scratch;
    const Outcome outcome = run_checks(
        three_checks, std::string(kind) + ":call=clEnqueueNDRangeKernel,nth=16,once=" + scratch / "done");
    EXPECT_EQ(outcome.exit_code, 3);
    EXPECT_THAT(outcome.codes(), ElementsAre(code));
    EXPECT_EQ(outcome.check("memory.address.own").status, Status::pass);
    EXPECT_EQ(outcome.check("memory.march").status, Status::error);
    EXPECT_EQ(outcome.check("memory.march").tally.words, 0);
    EXPECT_EQ(outcome.check("memory.random").status, Status::pass);
  }
}

TEST(Supervisor, ADeviceThatNoLongerOpensAfterACrashIsLost) {
  const Scratch scratch;
  const Outcome outcome =
      run_checks("--only memory.random", "crash:call=clEnqueueNDRangeKernel,once=" + scratch / "gone" +
                                             ";fail:call=clCreateContext,after=" + scratch / "gone");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.codes().at(0), "device-lost");
}

TEST(Supervisor, ADeviceThatCannotOpenOrBuildIsInconclusiveAndTheOtherIsTested) {
  const Outcome unopened = run_checks(three_checks, "fail:device=0,call=clCreateContext", 2);
  EXPECT_EQ(unopened.exit_code, 3);
  EXPECT_THAT(unopened.codes(), ElementsAre("device-not-opened"));
  EXPECT_EQ(unopened.device(1).verdict, Verdict::pass);

  const Outcome unbuilt = run_checks(three_checks, "nobuild:device=1,text=broken_on_purpose", 2);
  EXPECT_EQ(unbuilt.exit_code, 3);
  EXPECT_THAT(unbuilt.codes(), ElementsAre("build-failed"));
  EXPECT_THAT(unbuilt.check("memory.march", 1).log.value_or(""), HasSubstr("broken_on_purpose"));
  EXPECT_EQ(unbuilt.device(0).verdict, Verdict::pass);
}

TEST(Supervisor, ASlowBuildIsNoHang) {
  EXPECT_EQ(
      run_checks("--only memory.random --hang-timeout 3", "block:call=clBuildProgram,ms=4000").exit_code, 0);
}

TEST(Supervisor, ADriverThatHangsOrCrashesInDiscoveryIsNamed) {
  for (const char* fault :
       {"block:call=clGetDeviceIDs", "crash:call=clGetDeviceIDs", "fail:call=clGetDeviceInfo"}) {
    const Outcome outcome = run_checks("--hang-timeout 2", fault);
    EXPECT_EQ(outcome.exit_code, 3) << fault;
    EXPECT_THAT(outcome.report.findings.at(0).message, HasSubstr(pocl_library()));
  }
}

TEST(Supervisor, ALibraryThatIsNoDriverDoesNotHideTheOthers) {
  const Outcome outcome = run_gpuvet("--device cpu --memory 1M --only memory.random",
                                     {{"OCL_ICD_FILENAMES", "/no/such.so:libm.so.6"}});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
}

TEST(Supervisor, AMissingCardFails) {
  EXPECT_EQ(run_checks("--only memory.random --expect-devices 2", "gpu", 2).exit_code, 0);
  const Outcome outcome = run_checks("--only memory.random --expect-devices 3", "gpu", 2);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.codes(), ElementsAre("missing-device"));
  EXPECT_EQ(outcome.device(1).verdict, Verdict::pass);
}

TEST(Supervisor, TheDeadlineHoldsWhereverTheDriverBlocks) {
  for (const char* fault : {"block:call=clGetDeviceIDs", "block:call=clCreateContext",
                            "block:call=clBuildProgram", "stall", "gpu"}) {
    const Outcome outcome = run_gpuvet(endless + " --deadline 3", with_faults(fault));
    EXPECT_EQ(outcome.exit_code, 3) << fault;
    EXPECT_THAT(outcome.codes(), ElementsAre("deadline")) << fault;
  }
}

TEST(StopController, WorkersAreStoppedKilledAndLeftBeforeTheDeadline) {
  const Seconds deadline = std::chrono::hours(1);
  StopController early(monotonic_now(), deadline);
  early.wait({});
  EXPECT_FALSE(early.request());

  const Seconds end = monotonic_now() + Seconds(1.9);
  StopController late(end - deadline, deadline);
  late.wait({});
  const StopRequest request = late.request().value();
  EXPECT_EQ(request.why.value().code, "deadline");
  EXPECT_LT(request.kill_at, request.leave_at);
  EXPECT_LT(request.leave_at, end);
}

// memory.march inverts 4 MiB in 16 launches a pass, so the 24th is in the second pass.
const std::string march_passes =
    "--device all --memory 4M --format json --only memory.march --hang-timeout 1h";
const std::string stall_in_the_second_pass = "gpu;stall:device=0,kernel=sweep_invert,nth=24";

// The stall must come within the duration, so a machine that is too slow for that is given a longer one.
Outcome stall_within_duration(const std::function<Words(int seconds)>& command_for) {
  run_checks("--only memory.march", "gpu");  // fills the program cache
  const Scratch scratch;
  Environment environment = with_faults(stall_in_the_second_pass);
  environment["FAULT_LAYER_LOG"] = scratch / "log";
  Outcome outcome;
  for (int seconds = 1; scratch.read("log").empty(); seconds *= 2) {
    outcome = Child(command_for(seconds), environment).wait();
  }
  EXPECT_EQ(outcome.check("memory.march").passes, 1);
  EXPECT_EQ(outcome.device().verdict, Verdict::inconclusive);
  EXPECT_THAT(outcome.device().findings.at(0).message, HasSubstr("memory.march"));
  return outcome;
}

TEST(Supervisor, ALaunchThatNeverCameBackIsNoPassWhenTheDeadlineFollowsTheDuration) {
  const Outcome outcome = stall_within_duration([](int seconds) {
    return gpuvet_command(fmt::format("{} --duration {} --deadline {}", march_passes, seconds, seconds + 2));
  });
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.codes(), ElementsAre("deadline"));
}

TEST(Supervisor, ALaunchThatNeverCameBackIsNoPassWhenASignalFollowsTheDuration) {
  const Outcome outcome = stall_within_duration([](int seconds) {
    Words command = gpuvet_command(fmt::format("{} --duration {}", march_passes, seconds - 0.1));
    command.insert(command.begin(),
                   {"timeout", "--foreground", "--preserve-status", std::to_string(seconds)});
    return command;
  });
  EXPECT_EQ(outcome.exit_code, 128 + SIGTERM);
  EXPECT_THAT(outcome.codes(), ElementsAre("interrupted"));
}

TEST(Supervisor, ALaunchThatNeverCameBackIsNoPassWhenAnotherDevicesFaultEndsTheRun) {
  const Scratch scratch;
  const std::string stalled = scratch / "stalled";
  const Outcome outcome = run_gpuvet(
      march_passes + " --duration 1h --stop-on-error",
      with_faults(fmt::format("{0},once={1};idle:device=1,after={1}", stall_in_the_second_pass, stalled), 2));
  EXPECT_EQ(outcome.check("memory.march", 0).passes, 1);
  EXPECT_EQ(outcome.device(0).verdict, Verdict::inconclusive);
  EXPECT_EQ(outcome.device(1).verdict, Verdict::fail);
}

TEST(Supervisor, ADurationRepeatsTheChecksAndEndsInAPass) {
  EXPECT_EQ(run_checks("--only memory.random --duration 2").exit_code, 0);
  const Outcome repeated = run_gpuvet(march_passes + " --duration 1h --stop-on-error",
                                      with_faults("gpu;idle:kernel=sweep_invert,nth=24"));
  EXPECT_EQ(repeated.check("memory.march").first_bad_pass, 1U);
  EXPECT_EQ(run_checks("--only memory.random --duration 1h --passes 3").check("memory.random").passes, 3);
}

TEST(Supervisor, StopOnErrorEndsEveryDevice) {
  const Outcome outcome = run_gpuvet(endless + " --stop-on-error", with_faults("lane:device=1", 2));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.check("memory.stress", 1).passes, 0);
  EXPECT_EQ(outcome.device(0).verdict, Verdict::inconclusive);
}

TEST(Supervisor, ASignalGivesAPartialReportAndKeepsAFault) {
  for (const auto& [fault, exit_code] :
       {std::pair{"gpu", 128 + SIGTERM}, {"lane", 1}, {"stall:kernel=sweep_invert", 128 + SIGTERM}}) {
    Child child(gpuvet_command(endless), with_faults(fault));
    ASSERT_TRUE(child.await_error_text("memory.random"));
    const std::vector<int> workers = child.children();
    ASSERT_EQ(workers.size(), 1);
    // As a scheduler does, to every process of the job.
    ::kill(workers[0], SIGTERM);
    ::kill(child.id(), SIGTERM);
    const Outcome outcome = child.wait();
    EXPECT_EQ(outcome.exit_code, exit_code) << fault;
    EXPECT_NE(outcome.check("memory.random").status, Status::skip);
    EXPECT_TRUE(ends_soon(workers[0]));
  }
}

TEST(Supervisor, WorkersDieWithIt) {
  Child child(gpuvet_command(endless), with_faults("block:call=clEnqueueNDRangeKernel,nth=20"));
  ASSERT_TRUE(child.await_error_text("memory.random"));
  const std::vector<int> workers = child.children();
  ::kill(child.id(), SIGKILL);
  EXPECT_TRUE(ends_soon(workers.at(0)));
}

TEST(Supervisor, TimeSuspendedIsNoHang) {
  Child child(gpuvet_command(endless + " --set memory.stress.time=1 --hang-timeout 3"));
  ASSERT_TRUE(child.await_error_text("memory.random"));
  const int worker = child.children().at(0);
  for (const int process : {worker, child.id()}) ::kill(process, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(4));
  for (const int process : {child.id(), worker}) ::kill(process, SIGCONT);
  EXPECT_EQ(child.wait().exit_code, 0);
}

TEST(Watchdog, GivesBuildsAndHostWorkALongerLimit) {
  for (const Activity activity : {Activity::device, Activity::host, Activity::build}) {
    Watchdog watchdog(Seconds(15));
    watchdog.handle(event::Working{activity});
    for (int look = 0; look < 160; ++look) watchdog.pass(Seconds(0.1));
    EXPECT_EQ(watchdog.expired(), activity == Activity::device);
    for (int look = 0; look < 3000; ++look) watchdog.pass(Seconds(0.1));
    EXPECT_TRUE(watchdog.expired());
  }
}

}  // namespace
}  // namespace gpuvet::test
