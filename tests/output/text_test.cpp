#include <gmock/gmock.h>

#include "output/formats.hpp"
#include "output/wording.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// From the last blank line on.
std::string ending_of(const std::string& text) { return text.substr(text.rfind("\n\n") + 2); }

TEST(TextReport, APassEndsWithOneLine) {
  SampleRun run;
  run.end_checks();
  EXPECT_THAT(split(ending_of(output::render_text(run.finish(), {})), '\n'),
              testing::ElementsAre(testing::StartsWith("PASS: "), ""));
}

TEST(TextReport, ACardThatOverheatedIsNotSentToBeTestedHot) {
  for (const double celsius : {60, 104}) {
    SampleRun run;
    run.tell(event::Sampled{{.celsius = celsius}}, 0);
    run.end_checks();
    EXPECT_EQ(output::describe_verdict(run.finish()).find("--level standard") == std::string::npos,
              celsius > 100);
  }
}

TEST(TextReport, AFailureEndsWithItsCauseTheNextStepAndACommand) {
  SampleRun run(2);
  run.end_checks(0, Status::error);
  run.tell(one_bad_bit("memory.march"), 1);
  const std::string ending = ending_of(output::render_text(run.finish(), {}));
  const Finding& finding = run.report.devices[1].findings.at(0);
  EXPECT_THAT(ending,
              testing::AllOf(testing::StartsWith("FAIL: device 1 "),
                             HasSubstr(finding.message.substr(finding.message.find("memory.march")) + "\n"),
                             HasSubstr(finding.next_step.substr(0, 40)),
                             testing::EndsWith(" gpuvet --device 1 --only memory.march --seed 42\n")));
}

TEST(TextReport, AVerdictOpensWithoutHexadecimalOrAChecksNameAndSaysThatOnce) {
  for (const Status status : {Status::fail, Status::error, Status::hung, Status::skip}) {
    SampleRun run;
    if (status == Status::fail) run.tell(one_bad_bit("memory.march"), 0);
    if (status != Status::skip) run.end_checks(0, status);
    const output::VerdictText verdict = output::verdict_text(run.finish());
    EXPECT_THAT(verdict.headline, Not(testing::ContainsRegex("0x|memory\\.[a-z]")));
    EXPECT_THAT(verdict.details, HasSubstr("memory.march"));
    const std::string sentence = verdict.headline.substr(verdict.headline.find("): ") + 3);
    for (const auto render : {output::render_text, output::render_html}) {
      const std::string shown = render(run.report, {});
      EXPECT_THAT(shown, HasSubstr(sentence));
      EXPECT_EQ(shown.find(sentence), shown.rfind(sentence)) << sentence;
    }
  }
}

TEST(TextReport, APassSaysItsLevelItsTimeAndWhatItLeavesOpen) {
  SampleRun run;
  run.tell(event::MemoryTaken{{.total_bytes = 8 * gib, .tested_bytes = 2 * gib}}, 0);
  run.end_checks();
  run.now = Seconds(4);
  Report report = run.finish();
  EXPECT_THAT(
      output::describe_verdict(report),
      testing::ContainsRegex("2 checks.*quick.*4.0 s.*75% of the memory.*arithmetic.*link.*hot.*standard"));
  report.plan.level = Level::standard;
  DeviceReport& device = report.devices[0];
  device.memory.tested_bytes = 8 * gib - mib;
  for (const char* name : {"burn.power", "transfer.pinned"})
    device.checks.push_back(
        {.name = name, .traits = traits_of(name), .status = Status::pass, .seconds = Seconds(60)});
  EXPECT_THAT(output::describe_verdict(report),
              testing::AllOf(testing::ContainsRegex("4 checks.*standard.*thorough"),
                             Not(testing::ContainsRegex("hot|memory|link"))));
}

TEST(TextReport, HowAPassedCheckWorkedIsLeftToVerboseButNotWhatItLeftOut) {
  for (const Status status : {Status::pass, Status::error}) {
    SampleRun run;
    run.tell(event::CheckFinished{.check = "memory.march",
                                  .status = status,
                                  .metrics = {.host_seconds = 1, .details = {"Kernel K ran."}},
                                  .notes = {"Kernel K ran.", "Half was left out."}},
             0);
    const Report& report = run.finish();
    const std::string text = output::render_text(report, {});
    EXPECT_THAT(text, testing::AllOf(HasSubstr("Half was left out."), Not(HasSubstr("int32"))));
    EXPECT_EQ(text.find("Kernel K") == std::string::npos, status == Status::pass);
    EXPECT_THAT(output::render_text(report, {.verbose = true}), HasSubstr("Kernel K"));
    EXPECT_THAT(output::render_html(report, {}), HasSubstr("Kernel K"));
  }
}

TEST(TextReport, OnANarrowTerminalEveryLineFitsAndOnlyTheCommandIsContinued) {
  SampleRun run;
  run.tell(one_bad_bit("memory.march"), 0);
  const std::string text = output::render_text(run.finish(), {.columns = 40});
  for (const std::string& line : split(text, '\n')) EXPECT_LE(line.size(), 40U) << line;
  EXPECT_THAT(text, testing::EndsWith(" gpuvet --device 0 --only \\\n  memory.march --seed 42\n"));
  EXPECT_EQ(std::ranges::count(text, '\\'), 1);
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
  EXPECT_THAT(text, HasSubstr("memory.* "));
  EXPECT_THAT(text, HasSubstr("memory.march  fail"));
  EXPECT_THAT(output::render_text(run.report, {.verbose = true}), Not(HasSubstr("memory.* ")));
}

TEST(TextReport, OnlyAllOfTheMemoryIsAHundredPercent) {
  EXPECT_THAT(output::describe_coverage({.total_bytes = 80 * gib, .tested_bytes = 80 * gib - mib}),
              HasSubstr("99.9%"));
}

TEST(TextReport, EachCardShowsItsOwnReadings) {
  SampleRun run(2);
  run.tell(event::Sampled{{.celsius = 40, .watts = 90, .limit_watts = 700}}, 0);
  run.tell(event::Sampled{{.celsius = 71, .watts = 698}}, 0);
  const std::string text = output::render_text(run.finish(), {});
  const std::size_t second_card = text.find("\n\n", text.find("Sample GPU"));
  EXPECT_THAT(text.substr(0, second_card), testing::ContainsRegex("40[^\n]+71 C[^\n]+698[^\n]+700 W\n"));
  EXPECT_THAT(text.substr(second_card), Not(HasSubstr("71 C")));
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
