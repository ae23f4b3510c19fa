#include <gmock/gmock.h>

#include "output/formats.hpp"
#include "output/wording.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(TextReport, APassEndsWithOnePlainLine) {
  SampleRun run;
  run.end_checks();
  EXPECT_THAT(output::render_text(run.finish(), {}),
              testing::EndsWith("\nPASS: Sample GPU passed every check that ran.\n"));
}

TEST(TextReport, AFailureEndsWithItsCauseTheNextStepAndACommand) {
  SampleRun run(2);
  run.end_checks(0, Status::error);
  run.tell(one_bad_bit("memory.march"), 1);
  const std::string text = output::render_text(run.finish(), {});
  EXPECT_THAT(
      text,
      HasSubstr(
          "\nFAIL: device 1 (Sample GPU): Data was spoiled. memory.march: 1 wrong word (1 bit); buffer 0 "
          "offset 0x1000 was 0xffffff7f, not 0xffffffff. The evidence is thin: one "
          "sighting.\nNext: Take the card"));
  EXPECT_THAT(text, testing::EndsWith("\nReproduce: gpuvet --device 1 --only memory.march --seed 42\n"));
}

TEST(TextReport, ADriversControlCharactersNeverReachTheTerminal) {
  const std::string controls = "x\x1b[2J\r";
  SampleRun run(1, controls);
  run.tell(event::Note{controls}, 0);
  run.tell(event::CheckFinished{.check = "memory.march",
                                .status = Status::error,
                                .reason = controls,
                                .notes = {controls},
                                .log = controls},
           0);
  EXPECT_EQ(output::render_text(run.finish(), {}).find_first_of("\x1b\r"), std::string::npos);
}

TEST(TextReport, ALongTableGroupsPassesUnlessVerboseButNeverAFault) {
  SampleRun run(16);
  run.tell(one_bad_bit("memory.march"), 5);
  for (std::uint32_t device = 0; device < 16; ++device) run.end_checks(device);
  const std::string text = output::render_text(run.finish(), {});
  EXPECT_THAT(text, HasSubstr("memory.* (2 checks)"));
  EXPECT_THAT(text, HasSubstr("memory.march  fail"));
  EXPECT_THAT(output::render_text(run.report, {.verbose = true}), Not(HasSubstr("(2 checks)")));
}

TEST(TextReport, OnlyAllOfTheMemoryIsAHundredPercent) {
  EXPECT_THAT(output::describe_coverage({.total_bytes = 80 * gib, .tested_bytes = 80 * gib - mib}),
              HasSubstr("99.9%"));
}

TEST(TextReport, EachCardHasALineOfSensors) {
  SampleRun run(2);
  run.tell(event::Sampled{{.celsius = 40, .watts = 90, .limit_watts = 700}}, 0);
  run.tell(event::Sampled{{.celsius = 71, .watts = 698}}, 0);
  const std::string text = output::render_text(run.finish(), {});
  EXPECT_THAT(text, HasSubstr("  Sensors: 40 to 71 C, up to 698 of 700 W\n"));
  EXPECT_THAT(text, HasSubstr("  Sensors: none could be read\n"));
}

TEST(TextReport, GroupedTransfersShowTheHostLinkNotADeviceCopy) {
  SampleRun run(16);
  run.tell(event::CheckFinished{.check = "transfer.pinned", .metrics = {.bytes_per_second = 5e10}}, 0);
  run.tell(event::CheckFinished{.check = "transfer.copy", .metrics = {.bytes_per_second = 4e12}}, 0);
  EXPECT_THAT(output::render_text(run.finish(), {}), HasSubstr("pinned 50.0 GB/s"));
}

TEST(Formats, AFilesExtensionNamesItsFormat) {
  EXPECT_EQ(output::format_for_file("a.txt/Node.JSON").name, "json");
  EXPECT_THROW(output::format_for_file("a.json/report"), UsageError);
}

}  // namespace
}  // namespace gpuvet::test
