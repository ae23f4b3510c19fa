#include <gmock/gmock.h>

#include "base/text.hpp"
#include "os/system.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

// The four products and their operands make five programs.
struct BuildWorkers : testing::Test {
  Scratch folder;

  void SetUp() override {
    if (os::usable_cores() < 2) GTEST_SKIP() << "one core builds alone";
  }

  Outcome run(const std::string& faults = "", const std::string& options = "") {
    Environment environment = with_faults("gpu:memory=4G;trace:call=clCreateContext" + faults);
    environment["GPUVET_CACHE_DIR"] = folder / "cache";
    environment["FAULT_LAYER_LOG"] = folder / "log";
    folder.write("log", "");
    return run_gpuvet(
        "--format json -q --only blas.?gemm.* --case square.exact --set blas.*.size=32 " + options,
        environment);
  }

  [[nodiscard]] std::size_t contexts() const {
    return std::ranges::count_if(split(folder.read("log"), '\n'), [](const std::string& line) {
      return line.starts_with("trace clCreateContext");
    });
  }
};

TEST_F(BuildWorkers, FillAnEmptyCacheAndAreNotStartedForAFullOne) {
  EXPECT_EQ(run().codes(), Words{});
  EXPECT_EQ(contexts(), 3);
  EXPECT_EQ(run().codes(), Words{});
  EXPECT_EQ(contexts(), 1);
}

TEST_F(BuildWorkers, TakeNoMoreOfTheCardThanTheUserAllows) {
  EXPECT_EQ(run("", "--memory 64M").codes(), Words{});
  EXPECT_EQ(contexts(), 1);
}

TEST_F(BuildWorkers, OneThatCrashesCostsNoCheck) {
  EXPECT_EQ(run(";crash:call=clBuildProgram,once=" + folder / "once").codes(), Words{});
  EXPECT_TRUE(std::filesystem::exists(folder / "once"));
  for (const auto& entry : std::filesystem::directory_iterator(folder / "cache"))
    EXPECT_GT(entry.file_size(), 0) << "what it had claimed is built all the same";
}

}  // namespace
}  // namespace gpuvet::test
