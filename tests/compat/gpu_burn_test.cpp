#include <gmock/gmock.h>

#include "compat/transcript.hpp"

namespace gpuvet::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

TEST(GpuBurn, ProgressJoinsTheDevicesInEachFieldAndEachEndsOk) {
  const Outcome run = run_tool("gpu_burn -m50% -c compare.ptx -stts 1 1", "", 2);
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(
      matches(
          run.out,
          R"(\r100\.0%  proc'd: ([1-9]\d*) \(\d+ Gflop/s\) - [1-9]\d* \(\d+ Gflop/s\)   errors: 0 - 0   temps: -- - -- \n)")
          .size(),
      1)
      << run.out;
  EXPECT_THAT(run.out, HasSubstr("\n\tSummary at:   "));
  EXPECT_THAT(run.out, HasSubstr("using 16 MB of it), using FLOATS\n"));
  EXPECT_THAT(run.out, EndsWith("\nTested 2 GPUs:\n\tGPU 0: OK\n\tGPU 1: OK\n"));
}

TEST(GpuBurn, ALowestBitFlipMakesThatDeviceFaultyWithEachLoad) {
  for (const std::string load : {"", "-d ", "-tc "}) {
    const Outcome run =
        run_tool("gpu_burn " + load + "1", "wrong:device=1,kernel=multiply,offset=64,bit=0", 2);
    EXPECT_EQ(run.exit_code, 1) << load << run.err;
    EXPECT_FALSE(matches(run.out, R"(errors: 0 - ([1-9]\d*)  \(WARNING!\)  temps)").empty()) << run.out;
    EXPECT_THAT(run.out, EndsWith("\tGPU 0: OK\n\tGPU 1: FAULTY\n"));
  }
}

TEST(GpuBurn, ADeadWorkerIsNeverOk) {
  const Outcome one = run_tool("gpu_burn 1", "crash:device=0,call=clEnqueueNDRangeKernel", 2);
  EXPECT_EQ(one.exit_code, 1);
  EXPECT_THAT(one.out, HasSubstr("errors: 0  (DIED!)- 0 "));
  EXPECT_THAT(one.out, EndsWith("\tGPU 0: NOT TESTED\n\tGPU 1: OK\n"));

  const Outcome all = run_tool("gpu_burn -i0 1", "crash:device=0,call=clEnqueueNDRangeKernel", 2);
  EXPECT_EQ(all.exit_code, 123);
  EXPECT_THAT(all.err, HasSubstr("No clients are alive!"));
  EXPECT_THAT(all.out, testing::Not(HasSubstr("Tested")));
}

TEST(GpuBurn, ACardWithoutDoublesIsNotOkAndIsToldWhy) {
  const Outcome run = run_tool("gpu_burn -d 1", "limits:fp64=0");
  EXPECT_EQ(run.exit_code, 123);
  EXPECT_THAT(run.err, HasSubstr("fp64"));
}

TEST(GpuBurn, OnlyTheLastGpuThatIsNamedIsBurnedAndTheOtherIsSaidToBeUntested) {
  const Outcome run = run_tool("gpu_burn -i 0 -i 1 1", "", 2);
  EXPECT_THAT(run.out, EndsWith("Tested 1 GPUs:\n\tGPU 1: OK\n"));
  EXPECT_THAT(run.err, HasSubstr("GPU 0 "));
}

TEST(GpuBurn, ItListsGpusInMillionsOfBytes) {
  EXPECT_EQ(run_tool("gpu_burn -l", "", 2).out, "ID 0: Mock GPU, 33MB\nID 1: Mock GPU, 33MB\n");
  EXPECT_EQ(run_gpuvet("compat gpu_burn 1").exit_code, 19);
}

TEST(GpuBurn, BadArgumentsExitWith22) {
  for (const std::string arguments : {"-m", "-m 0", "-m101%", "-m 5x", "-i 4", "ten", "0", "1 2", "-q"}) {
    const Outcome run = run_tool("gpu_burn " + arguments);
    EXPECT_EQ(run.exit_code, 22) << arguments;
    EXPECT_THAT(run.err, testing::StartsWith("ERROR: "));
  }
}

TEST(Compat, ALinksNameChoosesTheTool) {
  const Scratch folder;
  for (const auto& [link, tool] : std::map<std::string, std::string>{{"memtestCL", "memtestCL"},
                                                                     {"memtestcl", "memtestCL"},
                                                                     {"ocl_memtest", "ocl_memtest"},
                                                                     {"cuda_memtest", "cuda_memtest"},
                                                                     {"gpu_burn", "gpu_burn"},
                                                                     {"gpu-burn", "gpu_burn"}}) {
    std::filesystem::create_symlink(GPUVET_PROGRAM, folder.path() / link);
    EXPECT_THAT(Child({(folder.path() / link).string(), "--help"}).wait().out,
                testing::StartsWith("Usage: " + tool));
  }
  EXPECT_THAT(Child({(folder.path() / "gpu-burn").string(), "-l"}, with_faults("gpu")).wait().out,
              HasSubstr("ID 0: "));
}

TEST(Compat, AnUnknownToolIsBadUsage) {
  for (const std::string arguments : {"compat", "compat furmark", "-q compat gpu_burn"}) {
    const Outcome run = run_gpuvet(arguments);
    EXPECT_EQ(run.exit_code, 2) << arguments;
    EXPECT_THAT(run.err, HasSubstr("compat"));
  }
}

}  // namespace
}  // namespace gpuvet::test
