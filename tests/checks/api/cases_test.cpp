// Error codes, and what a case that goes wrong costs the others.
#include <gmock/gmock.h>

#include "checks/catalog.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

Words cases_with(const CheckResult& check, Status status) {
  Words names;
  for (const CaseResult& one : check.cases) {
    if (one.status == status) names.push_back(one.name);
  }
  return names;
}

// Cases on which drivers agree, so that no test depends on one version's deviations.
const std::string agreed = "--only api.errors --case *.valid,*.null_pointer,*.bounds.size";

TEST(ApiErrors, TheSpecifiedCodesPass) {
  const Outcome outcome = run_checks(agreed);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(cases_with(outcome.check("api.errors"), Status::pass).size(), 6);
}

TEST(ApiErrors, EveryCaseIsReportedAndNoneBlamesTheCard) {
  const Outcome outcome = run_checks("--only api.errors --hang-timeout 3");
  EXPECT_EQ(outcome.check("api.errors").cases.size(), check_named("api.errors").cases().size());
  EXPECT_THAT(outcome.codes(), testing::Each("api-deviation"));
}

TEST(ApiErrors, AWrongCodeFailsItsCaseAndBlamesTheDriver) {
  const Outcome outcome = run_checks(agreed, "recode:call=clEnqueueWriteBuffer,code=5");
  EXPECT_EQ(outcome.exit_code, 1);
  ASSERT_EQ(outcome.codes(), Words{"api-deviation"});
  EXPECT_EQ(cases_with(outcome.check("api.errors"), Status::fail),
            (Words{"write.bounds.size", "write.null_pointer"}));
  const Finding& finding = outcome.device().findings[0];
  EXPECT_THAT(finding.message, testing::AllOf(testing::HasSubstr("CL_OUT_OF_RESOURCES"),
                                              testing::HasSubstr("CL_INVALID_VALUE")));
  EXPECT_THAT(finding.command.value_or(""), testing::EndsWith("--case write.bounds.size"));
}

TEST(ApiErrors, ASizeOfZeroIsAnErrorOnlyBeforeOpenCL21) {
  const auto exit_code = [](const std::string& version, const std::string& answer) {
    return run_checks("--only api.errors --case read.zero_size",
                      "claim:version=" + version + ";fail:call=clEnqueueReadBuffer,nth=2,code=" + answer)
        .exit_code;
  };
  EXPECT_EQ(exit_code("2.0", "30"), 0);
  EXPECT_EQ(exit_code("2.0", "0"), 1);
  EXPECT_EQ(exit_code("2.1", "30"), 1);
  EXPECT_EQ(exit_code("2.1", "0"), 0);
}

TEST(ApiErrors, AMisalignedSubBufferIsReadOnlyWhereDevicesDiffer) {
  const auto run = [](const std::string& answer) {
    return run_checks("--only api.errors --case read.misaligned_sub_buffer",
                      "claim:alignment=2;fail:call=clEnqueueReadBuffer,nth=2,code=" + answer, 2);
  };
  const Outcome refused = run("13");
  EXPECT_EQ(refused.check("api.errors", 0).status, Status::pass);
  EXPECT_EQ(refused.check("api.errors", 1).status, Status::skip);
  EXPECT_EQ(run("0").check("api.errors", 0).status, Status::fail);
}

TEST(ApiErrors, ACrashOrAHangIsTheDriversDeviationToo) {
  for (const std::string kind : {"crash", "block"}) {
    const Scratch folder;
    const Outcome outcome = run_checks(agreed + " --hang-timeout 3",
                                       kind + ":call=clEnqueueReadBuffer,nth=3,once=" + (folder / "once"));
    const CheckResult& check = outcome.check("api.errors");
    EXPECT_EQ(outcome.codes(), Words{"api-deviation"});
    EXPECT_EQ(cases_with(check, kind == "crash" ? Status::fail : Status::hung), Words{"read.bounds.size"});
    EXPECT_EQ(cases_with(check, Status::pass).size(), 5);
  }
}

TEST(ApiErrors, ADeviationKeepsItsFindingWhenTheDeadlineKillsTheWorker) {
  const Outcome outcome =
      run_checks("--only api.errors --case read.bounds.size,read.null_pointer --deadline 5",
                 "recode:call=clEnqueueReadBuffer;block:call=clEnqueueReadBuffer,nth=3");
  EXPECT_THAT(outcome.codes(), testing::Not(testing::Contains("wrong-data")));
  EXPECT_THAT(outcome.codes(), testing::Contains("api-deviation"));
}

// Each case of api.fill makes four fills, so the sixth is in the second.
void expect_only_one_case_lost(const std::string& kind, Status status, const std::string& code,
                               DriverFailure failure) {
  const Scratch folder;
  const Outcome outcome = run_checks("--only api.fill,api.sub_buffers --hang-timeout 3",
                                     kind + ":call=clEnqueueFillBuffer,nth=6,once=" + (folder / "once"));
  const CheckResult& check = outcome.check("api.fill");
  EXPECT_EQ(outcome.codes(), Words{code});
  EXPECT_EQ(check.status, status);
  EXPECT_EQ(check.driver_failure, failure);
  EXPECT_EQ(check.cases.at(1).driver_failure, failure);
  EXPECT_EQ(check.passes, 1);
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("api.fill pass")));
  EXPECT_EQ(cases_with(check, status), Words{"pattern.2"});
  EXPECT_EQ(cases_with(check, Status::pass).size(), 7);
  EXPECT_EQ(outcome.check("api.sub_buffers").status, Status::pass);
}

TEST(ApiCases, ACrashCostsOnlyItsCase) {
  expect_only_one_case_lost("crash", Status::error, "worker-died", DriverFailure::crash);
}

TEST(ApiCases, AHangCostsOnlyItsCase) {
  expect_only_one_case_lost("block", Status::hung, "hang", DriverFailure::timeout);
}

TEST(ApiCases, AFailedCallCostsOnlyItsCase) {
  expect_only_one_case_lost("fail", Status::error, "driver-error", DriverFailure::refused_call);
}

TEST(ApiCases, ACrashInEveryCaseOfEveryPassStillEnds) {
  const Outcome outcome =
      run_checks("--only api.fill --case pattern.1,pattern.128 --passes 2", "crash:call=clEnqueueFillBuffer");
  EXPECT_EQ(cases_with(outcome.check("api.fill"), Status::error), (Words{"pattern.1", "pattern.128"}));
  EXPECT_EQ(outcome.check("api.fill").passes, 2);
}

// A fifth fill would belong to a second case.
TEST(ApiCases, ASkippedCaseMakesNoCallAndIsListed) {
  const std::string two = "--only api.fill --case pattern.1,pattern.2 --skip-case pattern.1";
  const Outcome sound = run_checks(two, "crash:call=clEnqueueFillBuffer,from=5");
  EXPECT_EQ(sound.exit_code, 0);
  EXPECT_EQ(cases_with(sound.check("api.fill"), Status::skip), Words{"pattern.1"});
  EXPECT_EQ(sound.report.plan.steps.at(0).skipped_cases, Words{"pattern.1"});

  const Outcome faulty = run_checks(two, "smudge:call=clEnqueueFillBuffer");
  EXPECT_EQ(cases_with(faulty.check("api.fill"), Status::fail), Words{"pattern.2"});
}

TEST(ApiCases, ThreeHangsInARowEndTheDevicesRun) {
  const Outcome outcome = run_checks("--only api.fill --hang-timeout 2", "block:call=clEnqueueFillBuffer");
  EXPECT_EQ(outcome.codes(), Words{"hang"});
  EXPECT_EQ(outcome.check("api.fill").cases.size(), 3);
}

}  // namespace
}  // namespace gpuvet::test
