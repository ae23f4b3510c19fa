#include <gmock/gmock.h>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "os/files.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

TEST(Usage, AMistakeExitsWithTwoAndOneLineThatNamesIt) {
  const Scratch scratch;
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"--memory 9x", "--memory 9x: unknown unit \"x\"; use M, G or %"},
           {"--level fast", "use quick, standard or thorough"},
           {"--device gpu0", "--device gpu0: expected gpu, cpu, all"},
           {"--only memory.march,nothing", "--only nothing: no check"},
           {"--set memory.march.rounds=many", "expected a whole number"},
           {"--passes 0", "at least 1"},
           {"--deadline 0", "more than zero"},
           {"--duration 1h30", "no unit"},
           {"--hang-timeout 10ms", "at least 1s"},
           {"--seed 18446744073709551616", "64 bits"},
           {"--format yaml", "use one of text, json"},
           {"--report " + scratch / "report.yaml", "the extension names the format"},
           {"--report " + scratch / "missing/report.json", "cannot write in"},
           {"bench --require-image-speedup fast", "expected a ratio"},
           {"bench --require-image-speedup 1.234", "two decimals"},
           {"bench --only bench.memory --require-image-speedup 1.2", "no selected benchmark"},
           {"bench --only memory.march", "no benchmark"},
           {"--require-image-speedup 1.2", "--require-image-speedup"},
           {"--max-temp 85F", "degrees Celsius"},
           {"--min-bandwidth 2TFLOP/s", "unknown unit"},
           {"--min-bandwidth 0", "more than zero"},
           {"--min-flops 600", "needs a unit"},
           {"--inject fire", "use bit-flip or hang"},
           {"--inject bit-flip --only blas.igemm", "no selected check"},
           {"--inject hang --deadline 5s", "lower --hang-timeout"},
           {"burn soon", "burn soon: expected a number"},
           {"burn 0", "more than zero"},
           {"burn --load coal", "--load coal: expected one of"},
           {"--duration 5m burn", "see gpuvet burn --help"},
           {"--bogus", "--bogus"},
           {"--memory", "--memory"},
           {"bogus", "see gpuvet --help"},
           {"devices --format yaml", "use text or json"},
           {"checks nothing", "no check has such a name"}}) {
    const Outcome outcome = run_gpuvet(arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome.err;
  }
}

TEST(Usage, TheManualHasEveryOptionThatTheHelpDoes) {
  const Outcome help = run_gpuvet("--help");
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_THAT(help.out, testing::ContainsRegex("gpuvet doctor.*--report FILE.*More options:.*--deadline"));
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
  EXPECT_THAT(run_gpuvet("checks memory.fade").out, testing::ContainsRegex("wait .* a time"));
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

TEST(Commands, TheDoctorTriesEachDeviceAndSaysThatNoneIsAGpu) {
  const Outcome outcome = run_gpuvet("doctor");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("opens,[ \n]+builds"));
  EXPECT_THAT(outcome.out, testing::EndsWith("No GPU can be tested.\n"));
}

TEST(Commands, TheDoctorNamesADriverThatDoesNotLoad) {
  const Outcome outcome = run_gpuvet("doctor", {{"OCL_ICD_VENDORS", "libgpuvet-absent.so"}});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("libgpuvet-absent.so (named by OCL_ICD_VENDORS)"));
}

}  // namespace
}  // namespace gpuvet::test
