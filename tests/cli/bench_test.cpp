#include <gmock/gmock.h>

#include "support/program.hpp"

namespace gpuvet::test {
namespace {

Outcome run_bench(const std::string& arguments, const std::string& faults = "") {
  return run_gpuvet(
      "bench --device cpu --memory 32M --seed 1 --set bench.*.step=32 --set bench.*.shortest=1ms " +
          arguments,
      faults.empty() ? Environment{} : with_faults(faults));
}

TEST(Bench, PrintsMemoryRatesAndEveryRoutineOnBothPaths) {
  const Outcome outcome = run_bench("--set blas.igemm.size=64");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  for (const std::string figure : {"write", "verify", "rewrite", "copy"}) {
    EXPECT_THAT(outcome.out, testing::ContainsRegex("\n +" + figure + " +[0-9.]+ GB/s\n"));
  }
  const std::string path = " +[0-9.]+ ms +[0-9.]+ GFLOP/s";
  const std::string figures = " +[0-9]+" + path + path + " +[0-9.]+ +time\n";
  for (const char* routine : {"gemm", "trmm", "trsm"}) {
    for (const std::string type : {"\n +s", "\n +d", "\n +c", "\n +z"}) {
      EXPECT_THAT(outcome.out, testing::ContainsRegex((type + routine).append(figures)));
    }
  }
}

TEST(Bench, AGateThatIsMetPassesInsideTheWindow) {
  const Outcome outcome = run_bench("--only bench.strsm --require-image-speedup 0.01 --format json");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  const Metrics& metrics = outcome.check("bench.strsm").metrics;
  EXPECT_EQ(metrics.ended_by, GrowthEnd::gate);
  EXPECT_GE(metrics.buffer_seconds.value(), 1e-3);
  EXPECT_DOUBLE_EQ(metrics.image_speedup.value(),
                   metrics.buffer_seconds.value() / metrics.image_seconds.value());
}

TEST(Bench, AGateThatIsMissedKeepsGrowingAndThenFails) {
  const Outcome outcome = run_bench(
      "--only bench.sgemm --require-image-speedup 900 --set bench.*.largest=320 --format json "
      "--set bench.*.shortest=0.001ms --set bench.*.longest=10");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.codes(), Words{"image-speedup-missed"});
  EXPECT_EQ(outcome.check("bench.sgemm").metrics.size.value(), 320);
}

TEST(Bench, SaysWhenMemoryEndedTheGrowth) {
  const Outcome outcome = run_bench("--only bench.sgemm --memory 3M --set bench.*.shortest=100");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("sgemm .* memory\n"));
}

TEST(Bench, AWrongResultFailsAndHasNoRate) {
  const Outcome outcome =
      run_bench("--only bench.s* --format json", "wrong:kernel=multiply,offset=1024,bit=30");
  EXPECT_EQ(outcome.codes(), Words{"wrong-data"});
  for (const CheckResult& check : outcome.device().checks) {
    EXPECT_EQ(check.status, Status::fail) << check.name;
    EXPECT_FALSE(check.metrics.flops_per_second) << check.name;
  }
}

TEST(Bench, ADeviceWithoutImagesHasOnlyTheBufferFigureAndMissesAGate) {
  const Outcome outcome = run_bench("--only bench.sgemm", "limits:images=0");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("GFLOP/s +- +- +- +time"));
  EXPECT_EQ(run_bench("--only bench.sgemm --require-image-speedup 1", "limits:images=0").exit_code, 1);
}

}  // namespace
}  // namespace gpuvet::test
