#include <gmock/gmock.h>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "os/files.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

TEST(Usage, AMistakeExitsWithTwoAndOneLineThatNamesItAndAnyChoices) {
  const Scratch scratch;
  for (const auto& [arguments, values] : std::vector<std::pair<std::string, Words>>{
           {"--memory 9x", {"--memory 9x: ", "\"x\"", "%"}},
           {"--level fast", {"--level fast: ", "thorough"}},
           {"--device gpu0", {"--device gpu0: ", "cpu"}},
           {"--only memory.march,nothing", {"--only nothing: "}},
           {"--set memory.march.rounds=many", {"memory.march.rounds=many: "}},
           {"--passes 0", {"--passes 0: ", "1"}},
           {"--deadline 0", {"--deadline 0: "}},
           {"--duration 1h30", {"--duration 1h30: "}},
           {"--hang-timeout 10ms", {"--hang-timeout 10ms: ", "1s"}},
           {"--seed 18446744073709551616", {"--seed 18446744073709551616: ", "64"}},
           {"--format yaml", {"--format yaml: ", "json"}},
           {"--report " + scratch / "report.yaml", {"report.yaml: ", ".json"}},
           {"--report " + scratch / "missing/report.json", {"report.json: ", std::strerror(ENOENT)}},
           {"bench --require-image-speedup fast", {"--require-image-speedup fast: "}},
           {"bench --require-image-speedup 1.234", {"--require-image-speedup 1.234: "}},
           {"bench --only bench.memory --require-image-speedup 1.2", {"--require-image-speedup"}},
           {"bench --only memory.march", {"memory.march"}},
           {"--require-image-speedup 1.2", {"--require-image-speedup"}},
           {"--max-temp 85F", {"--max-temp 85F: "}},
           {"--min-bandwidth 2TFLOP/s", {"--min-bandwidth 2TFLOP/s: "}},
           {"--min-bandwidth 0", {"--min-bandwidth 0: "}},
           {"--min-flops 600", {"--min-flops 600: "}},
           {"--inject fire", {"--inject fire: ", "bit-flip"}},
           {"--inject bit-flip --only blas.igemm", {"--inject bit-flip: "}},
           {"--inject hang --deadline 5s", {"--hang-timeout"}},
           {"burn soon", {"burn soon: "}},
           {"burn 0", {"burn 0: "}},
           {"burn --load coal", {"--load coal: ", "fp32"}},
           {"--duration 5m burn", {"gpuvet burn --help"}},
           {"--bogus", {"--bogus"}},
           {"--memory", {"--memory"}},
           {"bogus", {"bogus", "gpuvet --help"}},
           {"devices --format yaml", {"--format yaml: ", "json"}},
           {"checks nothing", {"nothing: "}}}) {
    const Outcome outcome = run_gpuvet(arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    for (const std::string& value : values) EXPECT_THAT(outcome.err, HasSubstr(value));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome.err;
  }
}

TEST(Usage, TheManualHasEveryOptionThatTheHelpDoes) {
  const Outcome help = run_gpuvet("--help");
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_THAT(help.out, testing::ContainsRegex("gpuvet doctor.*--report FILE.*--deadline"));
  const std::string manual = os::read_small_file(GPUVET_SOURCE_DIR "/docs/reference/command-line.md").value();
  for (const std::string& word : split(printable(help.out), ' ')) {
    const std::size_t dashes = word.find("--");
    if (dashes == std::string::npos) continue;
    EXPECT_NE(manual.find("`" + word.substr(dashes)), std::string::npos) << word;
  }
}

TEST(Commands, ChecksListsEveryCheckAsTextAndAsJson) {
  const Outcome text = run_gpuvet("checks");
  const Outcome json = run_gpuvet("checks --format json");
  for (const Check& check : all_checks()) {
    EXPECT_THAT(text.out, HasSubstr("\n" + check.name + " "));
    EXPECT_THAT(json.out, HasSubstr("\"name\": \"" + check.name + "\""));
  }
}

TEST(Commands, ChecksGivesANamedChecksParameters) {
  EXPECT_THAT(run_gpuvet("checks memory.fade").out, testing::ContainsRegex("\n +wait +[0-9]"));
}

TEST(Commands, DevicesListsTheCpuDevice) {
  EXPECT_THAT(run_gpuvet("devices").out, HasSubstr("0  cpu"));
  EXPECT_THAT(run_gpuvet("devices --format json").out, HasSubstr(R"("kind": "cpu")"));
}

TEST(Commands, DevicesPointsToTheDoctorWhereThereIsNoDriver) {
  const Scratch empty;
  const Outcome outcome = run_gpuvet("devices --format json", {{"OCL_ICD_VENDORS", empty.path().string()}});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.out, "[]\n");
  EXPECT_THAT(outcome.err, HasSubstr("gpuvet doctor"));
}

TEST(Commands, TheDoctorPassesOnlyAGpuOnWhichAKernelRuns) {
  EXPECT_EQ(run_gpuvet("doctor").exit_code, 3) << "the CPU is no GPU";
  EXPECT_EQ(run_gpuvet("doctor", with_faults("gpu")).exit_code, 0);
  const Outcome broken = run_gpuvet("doctor", with_faults("gpu;fail:call=clEnqueueNDRangeKernel"));
  EXPECT_EQ(broken.exit_code, 3);
  EXPECT_THAT(broken.out, HasSubstr("clEnqueueNDRangeKernel"));
}

TEST(Commands, TheDoctorNamesADriverThatDoesNotLoad) {
  const Outcome outcome = run_gpuvet("doctor", {{"OCL_ICD_VENDORS", "libgpuvet-absent.so"}});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("libgpuvet-absent.so[^\n]*OCL_ICD_VENDORS"));
}

}  // namespace
}  // namespace gpuvet::test
