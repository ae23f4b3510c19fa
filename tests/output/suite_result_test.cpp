// What a driver's crash, hang, refusal or failed build becomes in piglit's format and in JUnit's.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/causes.hpp"
#include "output/formats.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

// `junit` is the element and its type, or nothing for a pass.
void expect_in_suites(const Report& report, const std::string& name, const std::string& piglit,
                      const std::string& junit) {
  EXPECT_THAT(output::render_piglit(report, {}),
              testing::AllOf(testing::HasSubstr(fmt::format(R"({{"device0/{}": "{}"}})", name, piglit)),
                             testing::HasSubstr(fmt::format(R"({{"device0/verdict": "{}"}})", piglit)),
                             testing::EndsWith(fmt::format("{{\"result\": \"{}\"}}\n", piglit))));
  EXPECT_THAT(output::render_junit(report, {}),
              testing::ContainsRegex(fmt::format(R"(device0" name="{}" time="[0-9.]+"><{})", name, junit)));
}

const std::string one_fill = "--only api.fill --case pattern.1";

TEST(SuiteResults, ASoundDriverPasses) {
  expect_in_suites(run_checks(one_fill).report, "api.fill/pattern.1", "pass", "/testcase");
}

TEST(SuiteResults, ACrashIsACrashThoughTheCardIsNotBlamed) {
  const Outcome outcome = run_checks(one_fill, "crash:call=clEnqueueFillBuffer");
  EXPECT_EQ(outcome.exit_code, 3);
  for (const char* name : {"api.fill/pattern.1", "api.fill"})
    expect_in_suites(outcome.report, name, "crash", R"(error type="crash")");
}

TEST(SuiteResults, ACrashThatBreaksTheSpecificationStaysAFailureInJunit) {
  const Outcome outcome =
      run_checks("--only api.errors --case read.null_pointer", "crash:call=clEnqueueReadBuffer,nth=2");
  expect_in_suites(outcome.report, "api.errors/read.null_pointer", "crash", R"(failure type="crash")");
}

TEST(SuiteResults, ARefusedCallAndAFailedBuildAreFailures) {
  expect_in_suites(run_checks(one_fill, "fail:call=clEnqueueFillBuffer").report, "api.fill/pattern.1", "fail",
                   R"(failure type="fail")");
  const Scratch cache;
  Environment environment = with_faults("nobuild:text=no");
  environment["GPUVET_CACHE_DIR"] = cache / "programs";
  const Outcome unbuilt =
      run_gpuvet("--device all --only memory.march --memory 4M --format json", environment);
  expect_in_suites(unbuilt.report, "memory.march", "fail", R"(failure type="fail")");
}

TEST(SuiteResults, ADriverCanFailBeforeTheFirstCheck) {
  expect_in_suites(run_checks(one_fill, "crash:call=clCreateContext").report, "verdict", "crash",
                   R"(error type="crash")");
  expect_in_suites(run_checks(one_fill, "fail:call=clCreateContext").report, "verdict", "fail",
                   R"(failure type="fail")");
  for (const std::string device : {"all", "cpu", "0"}) {
    const Outcome outcome = run_gpuvet("--format json -q --only api.fill --device " + device,
                                       with_faults("crash:call=clGetDeviceIDs"));
    EXPECT_THAT(output::render_piglit(outcome.report, {}), testing::EndsWith("{\"result\": \"crash\"}\n"))
        << device;
  }
}

TEST(SuiteResults, ADeviceThatIsTakenOrFullIsNoFailureOfTheDriver) {
  expect_in_suites(run_checks(one_fill, "fail:call=clCreateContext,code=2").report, "verdict", "warn",
                   R"(error type="error")");
  expect_in_suites(run_checks(one_fill, "fail:call=clEnqueueFillBuffer,code=4").report, "api.fill/pattern.1",
                   "warn", R"(error type="error")");
}

TEST(SuiteResults, AHangIsATimeoutAndHidesNoWrongData) {
  Report report{.verdict = Verdict::fail, .devices = {{.verdict = Verdict::fail}}};
  DeviceReport& card = report.devices[0];
  card.checks = {{.name = "memory.march", .status = Status::hung}};
  card.findings = {make_finding(cause::hang, "")};
  expect_in_suites(report, "memory.march", "timeout", R"(failure type="timeout")");

  card.checks[0].tally.words = 1;
  card.findings.push_back(make_finding(cause::wrong_data, ""));
  expect_in_suites(report, "memory.march", "fail", R"(failure type="fail")");
}

}  // namespace
}  // namespace gpuvet::test
