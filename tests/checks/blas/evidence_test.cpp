// What is said of a wrong product: which one it was, on which unit, and a program that repeats it.
#include <gmock/gmock.h>

#include <fstream>

#include "support/reproducer.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

constexpr const char* bad_unit =
    "units:count=3;miscompile:from=sums.at[j][i] = 0%3B,to=sums.at[j][i] = compute_unit() == 1%3B";

TEST(BlasEvidence, WhicheverProductIsWrongIsFoundThoseForSizingAndWarmingUpToo) {
  for (const std::string arguments : {"--only blas.sgemm.buffer --case square.exact --set blas.*.size=352",
                                      "--only blas.igemm --set blas.igemm.size=64 --set blas.igemm.runs=1",
                                      "--only bench.strsm --set bench.*.largest=32 --set bench.*.runs=2"}) {
    for (int nth = 1;; ++nth) {
      const Scratch folder;
      Environment environment =
          with_faults("wrong:kernel=multiply,changed=1,bit=22,seed=1,nth=" + std::to_string(nth));
      environment["FAULT_LAYER_LOG"] = folder / "log";
      const int exit_code =
          run_gpuvet("--device all --memory 8M --seed 1 " + arguments, environment).exit_code;
      const bool planted = folder.read("log").find("wrong multiply") != std::string::npos;
      EXPECT_EQ(exit_code, planted ? 1 : 0) << arguments << ", product " << nth;
      if (planted) continue;
      EXPECT_GT(nth, 2) << arguments;
      break;
    }
  }
}

TEST(BlasEvidence, AFailedProductNamesItsSizesAndANanIsCalledOne) {
  const Outcome outcome = run_checks("--only blas.sgemm.buffer --case square.exact --set blas.*.size=48",
                                     "wrong:kernel=multiply,offset=512,word=0x7fc00000");
  for (const char* value : {"NaN", "sgemm", "M = 48, N = 48, K = 48"})
    EXPECT_THAT(outcome.device().findings.at(0).message, HasSubstr(value));
}

TEST(BlasEvidence, WrongTilesAreTiedToTheirUnitInEveryLayout) {
  const Outcome outcome =
      run_checks("--only blas.?gemm.buffer,blas.?trmm.buffer --case *.exact --set blas.*.size=100", bad_unit);
  EXPECT_EQ(outcome.codes(), Words{"compute-unit"});
  for (const CheckResult& check : outcome.device().checks) {
    EXPECT_EQ(check.metrics.errors.by_unit.at(1), check.tally.words) << check.name;
  }
}

constexpr const char* miscompiled =
    "gpu;miscompile:from=scaled_vector(alpha%2C value),to=scaled_vector(beta%2C value)";

TEST(BlasEvidence, AMiscompiledKernelCallsForAnotherDriverWhereverItRuns) {
  for (const char* checks :
       {"blas.sgemm.buffer,memory.march --set blas.*.size=128",
        "blas.sgemm.buffer --set blas.*.size=128 --stop-on-error",
        "blas.sgemm.buffer --set blas.*.size=128 --case square.random --passes 2",
        "blas.igemm,blas.strsm.buffer --set blas.*.size=128", "bench.sgemm --set bench.*.largest=128",
        "burn.fp32 --set burn.fp32.time=0.05"}) {
    const Outcome outcome = run_checks(std::string("--only ") + checks, miscompiled);
    EXPECT_EQ(outcome.codes(), Words{"compiler-suspect"}) << checks;
    EXPECT_EQ(outcome.device().action, Action::change_driver) << checks;
  }
}

TEST(BlasEvidence, AnErrorInALaterComparisonLeavesTheCompilerTheSuspect) {
  const Outcome outcome = run_checks("--only blas.sgemm.buffer --set blas.*.size=128",
                                     miscompiled + std::string(";fail:call=clEnqueueWriteBuffer,nth=16"));
  EXPECT_THAT(outcome.codes(), testing::ElementsAre("compiler-suspect", "driver-error"));
}

TEST(BlasEvidence, TheCompilerIsNotBlamedUnlessSeveralUnitsAgreeOnSoundMemory) {
  const std::string product = "--only blas.sgemm.buffer --case square.exact --set blas.*.size=";
  const std::string everywhere = miscompiled;
  const std::string unnamed_bad_unit =
      "miscompile:from=sums.at[j][i] = 0%3B,to=sums.at[j][i] = get_group_id(0) %25 7 == 0%3B";
  const std::string bad_unit_in_fill =
      "miscompile:from=entry.parts.x%2C entry.exponent)%3B,to=entry.parts.x + (get_group_id(0) == 1)%2C "
      "entry.exponent)%3B";
  const std::vector<std::pair<std::string, std::string>> cases{
      {product + "32", everywhere},  // one tile
      {product + "128", everywhere + ";units:count=1"},
      {product + "128", unnamed_bad_unit},
      {product + "128", bad_unit_in_fill},
      {product + "128", everywhere + ";wrong:kernel=multiply,nth=1,offset=2048,bit=0"},
      {product + "768 --memory 32M", "lane:bit=30,value=0"},
      {"--only burn.fp32 --set burn.fp32.time=0", unnamed_bad_unit}};
  for (const auto& [arguments, faults] : cases) {
    const Outcome outcome = run_checks(arguments, faults);
    EXPECT_EQ(outcome.codes(), Words{"wrong-data"}) << arguments << " " << faults;
  }
}

TEST(BlasEvidence, TheReproducerExitsWith1WhileTheFaultIsThere) {
  for (const std::string selection :
       {"blas.sgemm.image --case square.exact", "blas.ztrsm.buffer --case square.exact",
        "blas.sgemm.buffer --case square.random", "blas.igemm"}) {
    const Reproduction reproduction("--set blas.*.size=80 --only " + selection, bad_unit);
    EXPECT_EQ(reproduction.outcome.exit_code, 1) << selection;
    const Outcome faulty = reproduction.run(bad_unit);
    EXPECT_EQ(faulty.exit_code, 1) << selection << faulty.err;
    EXPECT_THAT(faulty.out, HasSubstr("M = 80, N = 80, K = 80"));
    EXPECT_EQ(reproduction.run("").exit_code, 0) << selection;
  }
}

}  // namespace
}  // namespace gpuvet::test
