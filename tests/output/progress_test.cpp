#include "output/live/progress.hpp"

#include <gmock/gmock.h>

#include <regex>

#include "base/text.hpp"
#include "support/tuned_run.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

struct Display : testing::Test {
  SampleRun run{2, "Sample\rGPU"};
  std::optional<os::Terminal> terminal;
  std::string shown;
  output::Progress progress{[this](const std::string& text) { shown += text; }, [this] { return terminal; }};

  Display() {
    run.observer = [this](const Event& event) { progress.show(event, run.report); };
  }

  std::string frame() {
    shown.clear();
    run.tell(event::Working{Activity::host});
    return shown;
  }

  void reach_a_quarter_in_ten_seconds() {
    run.tell(event::MemoryTaken{{.total_bytes = 8 * gib, .tested_bytes = 4 * gib}}, 0);
    run.tell(event::CheckStarted{"memory.march"}, 0);
    run.tell(event::Progress{0}, 0);
    run.now = Seconds(10);
    run.tell(event::Progress{0.5, {.bytes_per_second = 9e11}}, 0);
    run.tell(one_bad_bit("memory.march"), 0);
  }
};

TEST_F(Display, ATerminalShowsCheckProgressTimeLeftRateAndErrorsForEachDevice) {
  terminal = os::Terminal{120, 24};
  reach_a_quarter_in_ten_seconds();
  const std::vector<std::string> lines = split(frame(), '\n');
  EXPECT_THAT(lines.at(0), testing::ContainsRegex("0 Sample GPU +memory.march +25% +30.0 s .* 900 GB/s +1 "));
  EXPECT_THAT(lines.at(1), testing::AllOf(HasSubstr("1 Sample GPU"), testing::Not(HasSubstr("%"))));
}

TEST_F(Display, ARateIsNotShownForTheNextCheck) {
  terminal = os::Terminal{120, 24};
  reach_a_quarter_in_ten_seconds();
  run.tell(event::CheckStarted{"memory.copy"}, 0);
  EXPECT_THAT(frame(), testing::AllOf(HasSubstr("memory.copy"), testing::Not(HasSubstr("GB/s"))));
}

TEST_F(Display, ALogGivesTheTestedMemoryAgainOnlyWhenItGrows) {
  for (const std::uint64_t bytes : {4 * gib, 4 * gib, 4 * gib + mib, 6 * gib})
    run.tell(event::MemoryTaken{{.total_bytes = 8 * gib, .tested_bytes = bytes}}, 0);
  EXPECT_THAT(split(shown, '\n'), testing::ElementsAre(HasSubstr("4.0 GiB"), HasSubstr("6.0 GiB"), ""));
}

TEST_F(Display, TemperatureAndPowerFitEightyColumns) {
  terminal = os::Terminal{};
  reach_a_quarter_in_ten_seconds();
  run.tell(event::Sampled{{.celsius = 71, .watts = 698.2}}, 0);
  EXPECT_THAT(frame(), HasSubstr(" 71C 698W\n"));
}

TEST_F(Display, EachFrameReplacesTheLastAndTheEndClearsIt) {
  terminal = os::Terminal{};
  EXPECT_THAT(frame(), HasSubstr("\n\x1b[J\x1b[2A"));
  shown.clear();
  run.finish();
  EXPECT_EQ(shown, "\r\x1b[J");
}

TEST_F(Display, ASmallTerminalIsNeitherWrappedNorScrolled) {
  terminal = os::Terminal{20, 2};
  reach_a_quarter_in_ten_seconds();
  const std::string text = frame();
  EXPECT_THAT(text, testing::AllOf(testing::StartsWith("\r\x1b[?7l"), testing::EndsWith("\x1b[?7h")));
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 1);
}

TEST_F(Display, ALogGetsWholePlainLinesAndHearsOfAFaultAtOnce) {
  reach_a_quarter_in_ten_seconds();
  EXPECT_THAT(split(shown, '\n'),
              testing::ElementsAre(testing::ContainsRegex("^device 0: .*4.0 GiB.*Sample GPU"),
                                   testing::ContainsRegex("^device 0: .*memory.march"), ""));
  EXPECT_EQ(shown.find_first_of("\x1b\r"), std::string::npos);
}

TEST_F(Display, LaterPassesAreLoggedOnlyWhenTheyBringNews) {
  run.end_checks();
  shown.clear();
  run.tell(event::CheckStarted{"memory.march", 1}, 0);
  run.tell(event::CheckFinished{.check = "memory.march"}, 0);
  EXPECT_EQ(shown, "");
  run.tell(event::CheckFinished{.check = "memory.copy", .status = Status::hung}, 0);
  EXPECT_THAT(shown, HasSubstr("memory.copy hung"));
}

TEST_F(Display, ALongCheckStillLogsASignOfLife) {
  reach_a_quarter_in_ten_seconds();
  run.now = Seconds(60);
  shown.clear();
  run.tell(event::Progress{0.9}, 0);
  EXPECT_THAT(shown, HasSubstr("45%"));
}

// Matches a text in which lines that follow each other have these patterns.
auto in_lines(const std::vector<std::string>& patterns) {
  const std::string pattern = join(patterns, ".*\n.*");
  return testing::Truly(
      [shape = std::regex(pattern)](const std::string& text) { return std::regex_search(text, shape); });
}

struct Panel : testing::Test {
  TunedRun run{2};
  os::Terminal terminal;
  std::string shown;
  output::Progress progress{[this](const std::string& text) { shown = text; }, [this] { return terminal; }};

  Panel() {
    run.observer = [this](const Event& event) { progress.show(event, run.report); };
    run.hold(2730, 10501, 935e9);
    run.hold(2730, 11800, 850e9);
  }

  std::string frame() {
    run.tell(event::Working{Activity::host});
    return std::regex_replace(shown, std::regex("\r|\x1b\\[[?0-9]*[A-Za-z]"), "");
  }

  void fail_and_restore_the_clocks() {
    run.tell(one_bad_bit("memory.march"), 0);
    run.hold(2520, 10501, 935e9, 40);
  }
};

TEST_F(Panel, ALongRunShowsRatesClocksHeatAndAClockThatIsTooHigh) {
  EXPECT_THAT(frame(), in_lines({"850 GB/s.*935 GB/s +████████▂▂▂▂▂▂▂▂", "2730 MHz.*11800 MHz",
                                 "71 C.*84 C.*88 C.*62%.*431.*450 W", "9%.*11800 MHz.*10501 MHz", "8.0 s"}));
}

TEST_F(Panel, AnErrorStaysWithTheStateAtItsMomentAndAllFitsEightyColumns) {
  fail_and_restore_the_clocks();
  const std::string text = frame();
  EXPECT_THAT(text,
              in_lines({" 1,.*40.0 s", "8.0 s.*memory.march", "2730 MHz.*11800 MHz.*71 C.*84 C.*88 C"}));
  for (const std::string& line : split(text, '\n'))
    EXPECT_LT(std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; }), 80) << line;
}

TEST_F(Panel, ALowTerminalKeepsTheErrorLongest) {
  fail_and_restore_the_clocks();
  terminal.rows = 8;
  EXPECT_THAT(frame(), testing::AllOf(in_lines({"8.0 s.*memory.march", "11800 MHz"}),
                                      testing::Not(HasSubstr("450 W"))));
  terminal.rows = 3;
  EXPECT_THAT(split(frame(), '\n'),
              testing::ElementsAre(testing::ContainsRegex("^0 .* 1 .* 71C"), testing::StartsWith("1 "), ""));
}

}  // namespace
}  // namespace gpuvet::test
