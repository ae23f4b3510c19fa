#include <gmock/gmock.h>

#include <csignal>

#include "compat/transcript.hpp"
#include "serialize/json.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

const std::string prefix = R"(\[\d\d/\d\d/\d{4} \d\d:\d\d:\d\d\]\[[^.\]]+\]\[\d\]:)";
const std::string short_cuda = "cuda_memtest --num_passes 1 --num_iterations 2 --max_num_blocks 2 ";

Words finished_tests(const Outcome& run) {
  return matches(run.out, prefix + R"(Test(\d+) finished in \d+\.\d seconds\n)");
}

TEST(CudaMemtest, ACleanRunHasEachLabelAndItsEnd) {
  const Outcome run = run_tool(short_cuda);
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(run.err, "");
  const Words usual{"0", "1", "2", "3", "4", "5", "6", "7", "8", "10"};
  EXPECT_EQ(matches(run.out, prefix + R"(Test(\d+) \[.+\]\n)"), usual);
  EXPECT_EQ(finished_tests(run), usual);
  EXPECT_THAT(run.out, HasSubstr("]:Allocated 2 MB\n"));
  EXPECT_THAT(run.out, testing::EndsWith("\nmain thread: Program exits\n"));
}

TEST(CudaMemtest, EveryTestReportsAPlantedFault) {
  const Outcome run = run_tool(short_cuda, bad_writes);
  EXPECT_EQ(run.exit_code, 255);
  const Words faulted = matches(run.err, prefix + R"(ERROR: \(test(\d+)\) \d+ errors found in block \d+\n)");
  EXPECT_THAT(faulted, testing::IsSupersetOf({"0", "1", "2", "3", "4", "5", "6", "7", "8", "10"}));
  EXPECT_THAT(run.out, testing::Not(HasSubstr("ERROR")));
}

TEST(CudaMemtest, AllWrongWordsAreCountedAndTenAreListed) {
  const Outcome run = run_tool(short_cuda + "--disable_all --enable_test 1",
                               "wrong:kernel=sweep_write,offset=64,words=300,word=0x0f0f0f0f");
  EXPECT_THAT(run.err, HasSubstr("ERROR: (test1) 300 errors found in block 0\n"));
  EXPECT_THAT(run.err, HasSubstr("ERROR: 9th error"));
  EXPECT_THAT(run.err, testing::Not(HasSubstr("10th error")));
}

TEST(CudaMemtest, AFaultHasItsAddressAndValuesAndOnlyItsDeviceIsBlamed) {
  const Outcome run = run_tool(short_cuda + "--disable_all --enable_test 2",
                               "stuck:device=1,offset=0x100040,bit=4,value=1", 2);
  EXPECT_EQ(run.exit_code, 255);
  EXPECT_EQ(finished_tests(run).size(), 2);
  EXPECT_THAT(run.err, HasSubstr("[1]:ERROR: the last 1 error addresses are:\t0x100040\t\n"));
  EXPECT_THAT(run.err, HasSubstr("[1]:ERROR: 0th error, expected value=0x0, current value=0x10, diff=0x10 "
                                 "(second_read=0x10, expect=0x0, diff with expected value=0x10)\n"));
  EXPECT_THAT(run.err, testing::Not(HasSubstr("[0]:ERROR")));
  EXPECT_EQ(
      run_tool(short_cuda + "--stress --device 0", "stuck:device=1,offset=64,bit=4,value=1", 2).exit_code, 0);
}

TEST(CudaMemtest, FlagsApplyFromLeftToRight) {
  EXPECT_EQ(finished_tests(run_tool(short_cuda + "--enable_test 3 --stress --enable_test 1 --num_passes 2")),
            (Words{"1", "10", "1", "10"}));
  EXPECT_THAT(run_tool("cuda_memtest --list_tests").out,
              HasSubstr("\nTest9 [Bit fade test]  ==disabled by default==\nTest10 [Memory stress test] \n"));
}

TEST(CudaMemtest, ThePatternAndTheIterationsReachTheStressTest) {
  const Scratch folder;
  const std::string file = folder / "run.json";
  const Outcome run = run_tool(
      short_cuda +
          "--disable_all --enable_test 10 --num_iterations 5 --pattern 0x1234567800000000 --report " + file,
      "stuck:offset=4,bit=0,value=1");
  EXPECT_THAT(run.err, HasSubstr("expected value=0x12345678, current value=0x12345679"));
  const Outcome saved{.report = report_from_json(folder.read("run.json"))};
  EXPECT_EQ(saved.check("memory.stress").metrics.verified_bytes.value(), 6 * 2 * mib);
}

TEST(CudaMemtest, ExitOnErrorEndsAnEndlessRun) {
  const Outcome run = run_tool("cuda_memtest --stress --max_num_blocks 2", "stuck:offset=64,bit=0,value=1");
  EXPECT_EQ(run.exit_code, 255);
  EXPECT_EQ(finished_tests(run), Words{});
}

TEST(CudaMemtest, TheBlockLimitIsACapAndMappedMemoryIsNotCountedAsTheCards) {
  const Outcome capped = run_tool(short_cuda + "--stress --max_num_blocks 100000");
  EXPECT_EQ(capped.exit_code, 0) << capped.err;
  EXPECT_THAT(capped.out, HasSubstr("]:Allocated 28 MB\n"));

  const Scratch folder;
  const std::string file = folder / "run.json";
  const Outcome mapped = run_tool(short_cuda + "--stress --mappedMem --monitor_temp 5 --report " + file,
                                  "stuck:offset=64,bit=0,value=1");
  EXPECT_EQ(mapped.exit_code, 255);
  EXPECT_THAT(mapped.out, HasSubstr("][0][0 C]:Allocated 2 MB\n"));
  EXPECT_EQ(report_from_json(folder.read("run.json")).devices.at(0).memory.tested_bytes, 0);
}

TEST(CudaMemtest, TheFadeTestWaitsUntilItIsStoppedAndThatIsNoPass) {
  Child child(gpuvet_command("compat " + short_cuda + "--disable_all --enable_test 9 --verbose 2"),
              with_faults("gpu"));
  ASSERT_TRUE(child.await_output_text("Test9: 0 out of 2 blocks"));
  ::kill(child.id(), SIGTERM);
  const Outcome run = child.wait();
  EXPECT_EQ(run.exit_code, 128 + SIGTERM);
  EXPECT_EQ(finished_tests(run), Words{});
}

TEST(CudaMemtest, ADeviceThatCannotBeTestedNeverExitsWithZero) {
  for (const char* fault : {"nobuild:text=no", "fail:call=clCreateContext"}) {
    const Outcome run = run_tool("cuda_memtest --max_num_blocks 2", fault, 2);
    EXPECT_EQ(run.exit_code, 25) << fault;
    EXPECT_THAT(run.err, HasSubstr("[0]:ERROR: "));
    EXPECT_EQ(finished_tests(run), Words{});
  }
  const Outcome only_cpu = run_gpuvet("compat cuda_memtest");
  EXPECT_EQ(only_cpu.exit_code, 25);
  EXPECT_THAT(only_cpu.err, HasSubstr("ERROR: "));
}

TEST(CudaMemtest, BadArgumentsAreRefusedByName) {
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"--emails a@example.com", "--report FILE"},
                                          {"--report_interval 5", "--report FILE"},
                                          {"--enable_test 11", "--enable_test 11: "},
                                          {"--num_passes -1", "--num_passes -1"},
                                          {"--pattern xyz", "--pattern xyz: "},
                                          {"--disable_all", "--enable_test"},
                                          {"--device 3", "GPU 3"},
                                          {"--frobnicate", "--frobnicate"}}) {
    const Outcome run = run_tool("cuda_memtest " + arguments);
    EXPECT_EQ(run.exit_code, 25) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST(OclMemtest, ItEndsWithItsOwnLastLine) {
  const Outcome run = run_gpuvet("compat ocl_memtest --num_passes 1 --num_iterations 2",
                                 with_faults("gpu:memory=5M,buffer=5M", 2));
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(finished_tests(run).size(), 20);
  EXPECT_EQ(matches(run.out, R"(\nOpenCL memtest: 2 GPU\(s\) run (\d+\.\d) seconds with 1 passes\n$)").size(),
            1);
}

TEST(OclMemtest, FaultsGoToStandardOutputAndExitWithOne) {
  const Outcome run = run_tool("ocl_memtest --exit_on_error", "stuck:offset=0x1234,bit=31,value=1");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, HasSubstr("]:ERROR: error_count=1\n"));
  EXPECT_THAT(
      run.out,
      HasSubstr("]:ERROR: 0th error, expected value=0x0, current value=0x80000000, diff=0x80000000\n"));
  EXPECT_EQ(run_tool("ocl_memtest --stress").exit_code, 1);
}

}  // namespace
}  // namespace gpuvet::test
