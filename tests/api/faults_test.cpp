#include "api/apart.hpp"
#include "serialize/json.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Is = library::Status;

library::Report run_small(const library::Options& more = {}, const library::OnProgress& on_progress = {}) {
  return library::run(test_device()(), small(more), on_progress);
}

TEST(LibraryFaults, StuckCellFailsWithItsDiagnosisAndAdvice) {
  if (!is_apart(with_faults("gpu;stuck:seed=7"))) return;
  std::uint64_t errors = 0;
  const library::Report report = run_small({{"only", "memory.inversions.solid"}},
                                           [&](const library::Progress& now) { errors = now.errors; });
  EXPECT_EQ(report.verdict(), library::Verdict::fail);
  EXPECT_EQ(report.checks().at(1).status, Is::fail);
  EXPECT_GT(report.checks().at(1).errors, 0);
  EXPECT_GT(errors, report.checks().at(1).errors);
  const library::Finding finding = report.findings().at(0);
  EXPECT_EQ(finding.code, "stuck-cell");
  EXPECT_EQ(finding.severity, library::Severity::fail);
  EXPECT_EQ(report.action(), "replace");
  EXPECT_FALSE(finding.next_step.empty());
  EXPECT_THAT(finding.command, HasSubstr("--device " + library::find_device().uuid));
}

TEST(LibraryFaults, FaultOutweighsCancellationAndStopsOnRequest) {
  if (!is_apart(with_faults("lane:bit=3,value=1"))) return;
  std::atomic<bool> cancel = false;
  const library::Report cancelled = library::run(
      test_device()(), small(), [&](const library::Progress& now) { cancel = now.errors > 0; }, &cancel);
  EXPECT_EQ(cancelled.verdict(), library::Verdict::fail);
  EXPECT_THAT(cancelled.findings().at(0).command, HasSubstr("--device cpu "));
  EXPECT_THAT(statuses_of(run_small({{"stop-on-error", "true"}})), ElementsAre(Is::fail, Is::skip));
}

TEST(LibraryFaults, LaunchThatDoesNothingFails) {
  if (!is_apart(with_faults("idle"))) return;
  EXPECT_THAT(codes_of(run_small()), ElementsAre("launch-did-not-run"));
}

TEST(LibraryFaults, HungKernelEndsTheRunWithoutReleasingWhatItUses) {
  const Scratch scratch;
  const char* inherited = std::getenv("TEST_MARK");
  const std::string mark = inherited != nullptr ? inherited : scratch / "stalled";
  Environment environment = with_faults("stall:after=" + mark + ";block:call=clReleaseCommandQueue");
  environment["TEST_MARK"] = mark;
  if (!is_apart(environment)) return;
  const library::Report report = run_small({{"hang-timeout", "1s"}, {"passes", "2"}}, [&](const auto& now) {
    if (now.check == "memory.march") std::ofstream{mark};
  });
  EXPECT_EQ(report.verdict(), library::Verdict::fail);
  EXPECT_THAT(statuses_of(report), ElementsAre(Is::pass, Is::hung));
}

TEST(LibraryFaults, DriverErrorCostsOneCheck) {
  if (!is_apart(with_faults("fail:call=clEnqueueNDRangeKernel,code=59,nth=1"))) return;
  const library::Report report = run_small({{"passes", "2"}});
  EXPECT_THAT(codes_of(report), ElementsAre("driver-error"));
  EXPECT_THAT(statuses_of(report), ElementsAre(Is::error, Is::pass));
  EXPECT_EQ(report_from_json(report.json()).devices.at(0).checks.at(1).passes, 2);
}

TEST(LibraryFaults, SpoiledContextIsNotBlamedOnTheCard) {
  if (!is_apart(
          with_faults("fail:call=clEnqueueNDRangeKernel,code=59;fail:call=clCreateCommandQueue,from=2")))
    return;
  const library::Report report = run_small();
  EXPECT_EQ(report.verdict(), library::Verdict::inconclusive);
  EXPECT_THAT(codes_of(report), ElementsAre("driver-error", "driver-error"));
  EXPECT_THAT(codes_of(run_small()), ElementsAre("device-not-opened"));
}

TEST(LibraryFaults, DeviceThatCannotBeDescribedIsInconclusive) {
  if (!is_apart(with_faults("fail:call=clGetDeviceInfo"))) return;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  EXPECT_THAT(codes_of(library::run(device, small())), ElementsAre("device-not-opened"));
  EXPECT_THAT(library::list_devices,
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("clGetDeviceInfo")));
}

TEST(LibraryFaults, SensorsAreReportedAndStopAHotCard) {
  Environment environment = with_faults("gpu");
  environment["LD_LIBRARY_PATH"] = GPUVET_BINARY_DIR "/tests/fake_nvml";
  environment["FAKE_NVML"] = "celsius=60:95";
  if (!is_apart(environment)) return;
  const library::Report report = run_small({{"max-temp", "90"}, {"duration", "1h"}});
  EXPECT_EQ(report.verdict(), library::Verdict::inconclusive);
  EXPECT_THAT(codes_of(report), testing::Contains("max-temp-reached"));
  EXPECT_EQ(report_from_json(report.json()).devices.at(0).health.samples.at(0).celsius, 60);
}

TEST(LibraryFaults, OneDeviceOfAContextIsCheckedAndAStrangerRefused) {
  if (!is_apart(with_faults("", 2))) return;
  const std::vector<library::Device> devices = library::list_devices();
  const cl::Device first(devices.at(0).id);
  const cl::Device second(devices.at(1).id);
  EXPECT_THROW((void)library::run(cl::Context(first)(), second(), small()), std::invalid_argument);
  const Report report =
      report_from_json(library::run(cl::Context({first, second})(), second(), small()).json());
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_EQ(report.devices.at(0).info.position, 1);
}

}  // namespace
}  // namespace gpuvet::test
