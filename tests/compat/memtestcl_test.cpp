#include <gmock/gmock.h>

#include "compat/transcript.hpp"
#include "serialize/json.hpp"

namespace gpuvet::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr const char* counts = R"(\t[^:\n]+: (\d+) errors \(\d+ ms\)\n)";

TEST(Memtestcl, ACleanRunHasTheOriginalsLinesAndDoesItsWork) {
  const Scratch folder;
  const std::string file = folder / "run.json";
  const Outcome run = run_tool("memtestCL -p 0 --gpu 0 1 1 --report " + file);
  ASSERT_EQ(run.exit_code, 0) << run.out << run.err;
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out,
              HasSubstr("\nRunning 1 iterations of tests over 2 MB of memory on device 0: Mock GPU\n"));
  EXPECT_EQ(matches(run.out, R"(\n\tEstimated bandwidth (\d+\.\d\d) MB/s\n)").size(), 1);
  EXPECT_THAT(run.out,
              HasSubstr("\nTest iteration 1 on 2 MiB of memory on device 0 (Mock GPU): 0 errors so far\n"));
  EXPECT_THAT(
      matches(run.out, R"(\t([^:\n]+): 0 errors \(\d+ ms\)\n)"),
      ElementsAre("Moving Inversions (ones and zeros)", "Moving Inversions (random)",
                  "Memtest86 Walking 8-bit", "True Walking zeros (8-bit)", "True Walking ones (8-bit)",
                  "Memtest86 Walking zeros (32-bit)", "Memtest86 Walking ones (32-bit)", "Random blocks",
                  "Memtest86 Modulo-20", "Logic (one iteration)", "Logic (4 iterations)",
                  "Logic (local memory, one iteration)", "Logic (local memory, 4 iterations)"));
  EXPECT_EQ(matches(run.out, R"((.{40}): 0 failed iterations\n {41}\(0 total incorrect bits\)\n)").size(),
            13);
  EXPECT_THAT(run.out, EndsWith("\nFinal error count: 0 errors\n"));

  const Outcome saved{.report = report_from_json(folder.read("run.json"))};
  EXPECT_EQ(saved.check("memory.walking.ones32").metrics.verified_bytes.value(), 32 * 2 * mib);
  EXPECT_EQ(saved.check("memory.modulo").metrics.verified_bytes.value(), 40 * 2 * mib);
  EXPECT_EQ(saved.check("memory.random").passes, 5) << "each logic test writes and verifies all memory too";
}

TEST(Memtestcl, EveryTestCountsPlantedWrongBitsAndTheSummaryAddsThemUp) {
  const Outcome run = run_tool("memtestCL 2 2", bad_writes);
  EXPECT_EQ(run.exit_code, 1) << run.out << run.err;
  const Words found = matches(run.out, counts);
  ASSERT_EQ(found.size(), 26);
  EXPECT_THAT(found, Each(Not("0")));
  EXPECT_EQ(found[3], "128") << "eight shifts, and on average four bits in each byte";
  EXPECT_EQ(matches(run.out, "(Estimated bandwidth)").size(), 1);
  EXPECT_EQ(matches(run.out, R"((.{40}): 2 failed iterations\n)").size(), 13);
  EXPECT_THAT(run.out, HasSubstr("Memtest86 Modulo-20: 2 failed iterations\n" + std::string(41, ' ') + "(" +
                                 std::to_string(std::stoull(found[8]) + std::stoull(found[21])) + " total"));
  EXPECT_THAT(run.out, HasSubstr("\nFinal error count: 2 test iterations with at least one error; "));
}

TEST(Memtestcl, AWrongGeneratorCountsUnderItsOwnLabel) {
  const Outcome run = run_tool(
      "memtestCL 2 1", "wrong:kernel=logic_lcg_registers,offset=64,bit=3,nth=2;idle:kernel=logic_lcg_local");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(matches(run.out, counts), ElementsAre("0", "0", "0", "0", "0", "0", "0", "0", "0", "1", "0"));
  EXPECT_THAT(run.out, EndsWith("Could not execute test Logic (local memory, one iteration); quitting\n"));
}

TEST(Memtestcl, ALaunchThatFailsIsNoErrorCountAndEndsTheRun) {
  for (const char* fault : {"idle:kernel=sweep_invert", "crash:call=clEnqueueNDRangeKernel,from=150"}) {
    const Outcome run = run_tool("memtestCL 2 50", fault);
    EXPECT_EQ(run.exit_code, 1) << fault;
    EXPECT_EQ(matches(run.out, "\nCould not execute test (.+); quitting\n$").size(), 1) << run.out;
    EXPECT_THAT(matches(run.out, counts), Each("0"));
    EXPECT_THAT(run.err, HasSubstr("gpuvet: Device 0 ("));
  }
}

TEST(Memtestcl, SetUpFailuresExitWithTwo) {
  const Outcome too_much = run_tool("memtestCL 4000 1");
  EXPECT_EQ(too_much.exit_code, 2);
  EXPECT_THAT(too_much.out, EndsWith("Error: unable to allocate 4000 MiB of memory to test, bailing!\n"));
  EXPECT_EQ(run_tool("memtestCL 2 1", "fail:call=clCreateContext").exit_code, 2);
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{{"-g 1", "device 1"},
                                                                           {"-p 7", "platform 7"},
                                                                           {"12x", "MB 12x: "},
                                                                           {"2 0", "ITERATIONS 0"},
                                                                           {"2 1 3", "3: "},
                                                                           {"--gpu", "--gpu "}}) {
    const Outcome run = run_tool("memtestCL " + arguments);
    EXPECT_EQ(run.exit_code, 2) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST(Memtestcl, GpusAreNumberedBeforeCpus) {
  const Outcome run =
      run_gpuvet("compat memtestCL 2 1", with_faults("gpu:device=1;idle:kernel=sweep_invert", 2));
  EXPECT_THAT(run.out, HasSubstr("\t 0: Mock GPU (SELECTED)\n\t 1: "));
  EXPECT_THAT(run.out, HasSubstr("on device 0: Mock GPU\n"));
}

}  // namespace
}  // namespace gpuvet::test
