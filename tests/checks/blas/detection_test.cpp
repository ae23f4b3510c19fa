// The matrix checks in the unmodified program, on a good device and on one with planted faults.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/oclgrind.hpp"

namespace gpuvet::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string spoil = "wrong:kernel=multiply,argument=0,";

// At this size a product is one launch, and the square result of sgemm fills bytes 256 to 4352.
Outcome run_small(const std::string& checks, const std::string& cases, const std::string& faults) {
  return run_checks(fmt::format("--only {} --set blas.*.size=32 --case {}", checks, cases), faults);
}

TEST(BlasCases, ARoutineWhoseCasesOfTheLevelAreAllSkippedDoesNotPass) {
  const Outcome outcome = run_checks("--only blas.sgemm.buffer --skip-case square.*,odd.*,skinny.*,offset.*");
  EXPECT_EQ(outcome.check("blas.sgemm.buffer").status, Status::skip);
  EXPECT_EQ(outcome.codes(), Words{"nothing-verified"});
}

void expect_all_to_be(Status status, const Outcome& outcome, std::size_t count) {
  EXPECT_EQ(outcome.device().checks.size(), count);
  for (const CheckResult& check : outcome.device().checks) {
    EXPECT_EQ(check.status, status) << check.name << ": " << check.reason.value_or("");
  }
}

TEST(MatrixChecks, AGoodDevicePassesEveryCheckOnEveryShape) {
  const Outcome outcome = run_checks("--only blas.* --level standard --memory 64M --set blas.*.size=140");
  EXPECT_EQ(outcome.exit_code, 0);
  expect_all_to_be(Status::pass, outcome, 25);
  for (const CheckResult& check : outcome.device().checks) {
    EXPECT_GT(check.metrics.flops_per_second.value(), 0) << check.name;
    EXPECT_EQ(check.metrics.size.value(), 140) << check.name;
  }
}

TEST(MatrixChecks, SolvesOfSeveralBlocksPassWithManyArguments) {
  const Outcome outcome =
      run_checks("--only blas.?trsm.buffer --memory 64M --set blas.*.size=290 --case square.* --passes 4");
  expect_all_to_be(Status::pass, outcome, 4);
}

TEST(MatrixChecks, EveryCheckFindsTheLowestBitFlippedTheSameWayEachTime) {
  const Outcome outcome = run_checks("--only blas.* --set blas.*.size=32", spoil + "offset=2048,bit=0");
  expect_all_to_be(Status::fail, outcome, 25);
  EXPECT_THAT(outcome.codes(), ElementsAre("wrong-data"));
}

TEST(MatrixChecks, AWrongElementIsNamedWithItsWord) {
  // Element 37 after the guard is on the second line, whichever the layout.
  const Outcome outcome = run_small("blas.cgemm.image", "square.exact", spoil + "offset=812,bit=0");
  const CheckResult& check = outcome.check("blas.cgemm.image");
  ASSERT_EQ(check.tally.words, 1U);
  const Fault& fault = check.faults.at(0);
  EXPECT_EQ(fault.offset, 812U);
  EXPECT_EQ(fault.expected.bits ^ fault.actual.bits, 1U);
  EXPECT_THAT(fault.detail, testing::AnyOf(HasSubstr("C(5,1)"), HasSubstr("C(1,5)")));
}

TEST(MatrixChecks, ANanADroppedTileAndASwappedTileFailBothKindsOfCase) {
  for (const char* fault :
       {"offset=1024,word=0x7fc00000", "offset=1280,words=256,word=0", "offset=1280,words=256,source=2304"}) {
    const Outcome outcome = run_small("blas.sgemm.buffer,blas.strmm.buffer", "square.*", spoil + fault);
    EXPECT_THAT(outcome.codes(), ElementsAre("wrong-data")) << fault;
    for (const CheckResult& check : outcome.device().checks) {
      ASSERT_EQ(check.cases.size(), 2U);
      for (const CaseResult& one : check.cases) EXPECT_EQ(one.status, Status::fail) << fault << one.name;
    }
  }
}

TEST(MatrixChecks, ANanInBothRunsOfARoundedResultIsTwoSightings) {
  const Outcome outcome =
      run_small("blas.sgemm.buffer", "square.random", spoil + "offset=1024,word=0x7fc00000");
  EXPECT_EQ(outcome.check("blas.sgemm.buffer").tally.words, 2);
  EXPECT_EQ(outcome.device().action, Action::replace);
}

TEST(MatrixChecks, ARoundedResultMustRepeatBitForBit) {
  const Outcome outcome = run_small("blas.dgemm.buffer", "square.random", spoil + "offset=1024,bit=0,nth=2");
  ASSERT_EQ(outcome.check("blas.dgemm.buffer").tally.words, 1U);
  EXPECT_EQ(outcome.check("blas.dgemm.buffer").faults[0].offset, 1024);
}

TEST(MatrixChecks, ARoundedResultThatRepeatsMustStillBeNearTheHosts) {
  // About a part in 2^22 of a double.
  const Outcome outcome = run_small("blas.d*.buffer", "square.random", spoil + "offset=1024,bit=30");
  expect_all_to_be(Status::fail, outcome, 3);
  for (const CheckResult& check : outcome.device().checks) {
    EXPECT_GT(check.tally.words, 0) << check.name;
  }
}

TEST(MatrixChecks, AFaultOfTheSolveIsToldFromOneOfTheProductBeforeIt) {
  for (const int launch : {1, 2}) {
    const Outcome outcome = run_small("blas.strsm.buffer", "square.exact",
                                      fmt::format("{}offset=1024,bit=0,nth={}", spoil, launch));
    const CheckResult& check = outcome.check("blas.strsm.buffer");
    ASSERT_EQ(check.tally.words, 1U);
    EXPECT_EQ(check.faults[0].detail.find("strmm") != std::string::npos, launch == 1);
  }
}

TEST(MatrixChecks, AWordWrittenBeforeOrAfterTheResultFails) {
  for (const char* offset : {"252", "4352"}) {
    const Outcome outcome = run_small("blas.sgemm.buffer", "square.*", spoil + "word=0,offset=" + offset);
    const CheckResult& check = outcome.check("blas.sgemm.buffer");
    ASSERT_EQ(check.tally.words, 3U) << offset;
    EXPECT_EQ(check.faults[0].offset, std::stoul(offset));
  }
}

TEST(MatrixChecks, ALaunchThatDoesNothingIsNotCalledWrongData) {
  for (const std::string kernel : {"multiply", "fill_operand", "fill_poison"}) {
    EXPECT_THAT(run_small("blas.sgemm.buffer", "square.exact", "idle:kernel=" + kernel).codes(),
                ElementsAre("launch-did-not-run"));
  }
}

TEST(MatrixChecks, ADeviceWithoutFp64OrImagesSkipsOnlyWhatNeedsThem) {
  const Outcome outcome = run_small("blas.?gemm.*", "square.exact", "limits:fp64=0,images=0");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.check("blas.cgemm.buffer").status, Status::pass);
  EXPECT_EQ(outcome.check("blas.zgemm.buffer").status, Status::skip);
  EXPECT_EQ(outcome.check("blas.sgemm.image").status, Status::skip);
}

TEST(MatrixChecks, ASlowDeviceGetsASmallerSizeWhichTheReproducingLinePins) {
  // On a loaded machine a product may take two launches, and a bit flipped after each would be right again.
  const std::string fault = spoil + "offset=2048,word=1";
  const Outcome first =
      run_checks("--only blas.sgemm.buffer --memory 64M", fault + ";slow:kernel=pack,ns=1000");
  const CheckResult& check = first.check("blas.sgemm.buffer");
  EXPECT_LT(check.metrics.size.value(), 1024);
  EXPECT_TRUE(check.adapted.contains("size"));
  const std::string command = first.device().findings.at(0).command.value();
  EXPECT_THAT(command, HasSubstr("--case square.exact"));
  const Outcome again = run_gpuvet(command.substr(7) + " --format json", with_faults(fault));
  const CheckResult& repeated = again.check("blas.sgemm.buffer");
  EXPECT_EQ(repeated.metrics.size.value(), check.metrics.size.value());
  const Fault& same = repeated.faults.at(0);
  EXPECT_THAT(check.faults, Contains(testing::AllOf(testing::Field(&Fault::detail, same.detail),
                                                    testing::Field(&Fault::expected, same.expected))));
}

TEST(MatrixChecks, ACaseGetsTheSameOperandsWhicheverOthersRun) {
  const auto last_fault = [](const std::string& cases) {
    return run_small("blas.sgemm.buffer", cases, spoil + "offset=260,bit=0")
        .check("blas.sgemm.buffer")
        .faults.back()
        .expected;
  };
  EXPECT_EQ(last_fault("square.exact,odd.exact"), last_fault("odd.exact"));
}

TEST(MatrixChecks, MatricesShrinkToTheMemoryUnlessTheirSizeWasGiven) {
  const Outcome shrunk = run_checks("--only blas.igemm --memory 2M");
  EXPECT_EQ(shrunk.exit_code, 0);
  EXPECT_LT(shrunk.check("blas.igemm").metrics.size.value(), 1024);
  EXPECT_THAT(run_checks("--only blas.igemm --memory 2M --set blas.igemm.size=1024").codes(),
              ElementsAre("memory-not-allocated"));
}

TEST(MatrixChecks, TheRegionIsGivenBackForThemAndTakenAgain) {
  // The region and matrices of 2 MiB together would pass the capacity.
  const Outcome outcome = run_checks(
      "--only memory.random,memory.retention,blas.igemm --memory 16M --passes 2 --set blas.igemm.size=730 "
      "--set blas.igemm.runs=1",
      "capacity:bytes=17M");
  EXPECT_THAT(outcome.codes(), ElementsAre());
  EXPECT_EQ(outcome.check("memory.retention").passes, 2U);
}

TEST(MatrixChecks, TheIntegerProductHasItsThreeTimes) {
  const Metrics metrics =
      run_checks("--only blas.igemm --set blas.igemm.size=70").check("blas.igemm").metrics;
  EXPECT_EQ(metrics.runs, 5);
  EXPECT_GT(metrics.device_seconds, 0);
  EXPECT_GT(metrics.with_transfers_seconds, metrics.device_seconds);
  EXPECT_GT(metrics.host_seconds, 0);
}

TEST(MatrixChecksUnderOclgrind, EachRoutineIsCleanOnBothPaths) {
  expect_clean_under_oclgrind(
      "--only blas.sgemm.*,blas.ctrmm.*,blas.ztrsm.*,blas.dtrsm.buffer --set blas.*.size=9 --case odd.exact");
}

}  // namespace
}  // namespace gpuvet::test
