#include <gmock/gmock.h>

#include "os/files.hpp"
#include "support/device.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string tiny_run(const std::string& more = "") {
  return "--device cpu --memory 2M --only memory.address.own " + more;
}

// Where the dynamic linker finds PoCL.
std::string pocl_path() {
  test_device();
  const std::string maps = os::read_small_file("/proc/self/maps").value();
  const std::size_t name = maps.find("/libpocl.so");
  if (name == std::string::npos) return "";
  const std::size_t start = maps.rfind(' ', name) + 1;
  return maps.substr(start, maps.find('\n', name) - start);
}

TEST(Runs, TheVerdictGoesToStandardOutputAndPlainProgressToStandardError) {
  const Outcome outcome = run_gpuvet(tiny_run());
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("\nPASS: "));
  EXPECT_THAT(outcome.err, HasSubstr("device 0: memory.address.own pass"));
  EXPECT_EQ((outcome.out + outcome.err).find_first_of("\x1b\r"), std::string::npos);
}

TEST(Runs, WhichKernelRanIsSavedAndLeftToVerbose) {
  const Scratch scratch;
  const Outcome burn = run_gpuvet(
      "--device cpu --memory 4M --only burn.fp32 --set burn.fp32.time=1 --report " + scratch / "a.json");
  EXPECT_THAT(burn.out, testing::AllOf(HasSubstr("\nPASS: "), testing::Not(HasSubstr("portable"))));
  EXPECT_EQ(run_gpuvet("report " + scratch / "a.json").out, burn.out);
  EXPECT_THAT(run_gpuvet("report --verbose " + scratch / "a.json").out, HasSubstr("portable"));
}

TEST(Runs, OptionsReachTheWorkerAndTheLastOfARepeatedOneCounts) {
  const Outcome outcome =
      run_gpuvet("run " + tiny_run("--memory 3M --passes 2 --seed 0x2a --format json -q"));
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.report.plan.seed, 42U);
  EXPECT_EQ(outcome.device().memory.tested_bytes, 3 * mib);
  EXPECT_EQ(outcome.check("memory.address.own").passes, 2U);
}

TEST(Runs, WithoutAGpuTheCpuIsNotTestedAndTheFixIsGiven) {
  const Outcome outcome = run_gpuvet("--format json");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_TRUE(outcome.report.devices.empty());
  ASSERT_THAT(outcome.codes(), ElementsAre("no-device"));
  EXPECT_THAT(outcome.report.findings[0].next_step, HasSubstr("--device cpu"));
}

TEST(Runs, AMissingCardFailsTheRunAndThePresentOneIsStillTested) {
  for (const char* demand : {"--expect-devices 2", "--device ff:1f.0"}) {
    const Outcome outcome = run_gpuvet(tiny_run("--format json ") + demand);
    EXPECT_EQ(outcome.exit_code, 1) << demand;
    EXPECT_THAT(outcome.codes(), ElementsAre("missing-device"));
    EXPECT_EQ(outcome.device().verdict, Verdict::pass);
  }
}

TEST(Runs, EachReportFileIsReplacedInTheFormatOfItsExtension) {
  const Scratch scratch;
  scratch.write("a.json", "old");
  const Outcome outcome =
      run_gpuvet(tiny_run("--format json --report " + scratch / "a.json" + " --report " + scratch / "a.txt"));
  EXPECT_EQ(scratch.read("a.json"), outcome.out);
  EXPECT_THAT(scratch.read("a.txt"), HasSubstr("\nPASS: "));
  EXPECT_EQ(os::list_folder(scratch.path()).size(), 2U);
}

TEST(Runs, AReportIsNotWrittenThroughALink) {
  const Scratch scratch;
  scratch.write("target", "kept");
  std::filesystem::create_symlink("target", scratch / "link.json");
  EXPECT_EQ(run_gpuvet(tiny_run("--report " + scratch / "link.json")).exit_code, 2);
  EXPECT_EQ(scratch.read("target"), "kept");
}

TEST(Runs, AnUnregisteredDriverIsUsedAndTheRunSaysSo) {
  const std::string pocl = pocl_path();
  if (pocl.empty()) GTEST_SKIP() << "GPUVET_TEST_DRIVER is not PoCL";
  const Scratch scratch;
  const std::string library = scratch / "libnvidia-opencl.so.1";
  std::filesystem::create_symlink(pocl, library);
  // PoCL looks for its device modules beside the name that it was loaded by.
  std::filesystem::create_symlink(std::filesystem::path(pocl).parent_path() / "pocl", scratch / "pocl");
  const Outcome outcome =
      run_gpuvet(tiny_run("--format json"), {{"OCL_ICD_VENDORS", std::nullopt},
                                             {"OPENCL_VENDOR_PATH", scratch / "none"},
                                             {"LD_LIBRARY_PATH", scratch.path().string()}});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  EXPECT_THAT(outcome.report.notes, ElementsAre(HasSubstr(library)));
}

TEST(Runs, NeedNoHomeNoPathAndNoStandardInput) {
  Words command = gpuvet_command(tiny_run());
  command.insert(command.begin(), {"/bin/sh", "-c", "exec env -u HOME -u PATH \"$@\" <&-", "sh"});
  const Outcome outcome = Child(command).wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

TEST(Runs, AVerdictThatCannotBePrintedIsNoPass) {
  Words command = gpuvet_command(tiny_run());
  command.insert(command.begin(), {"/bin/sh", "-c", "exec \"$@\" >/dev/full", "sh"});
  const Outcome outcome = Child(command).wait();
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.err, HasSubstr(std::strerror(ENOSPC)));
}

}  // namespace
}  // namespace gpuvet::test
