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
  EXPECT_THAT(lines.at(0),
              testing::ContainsRegex("0 Sample GPU +memory.march +25% +30.0 s left +900 GB/s +1 error"));
  EXPECT_THAT(lines.at(1), testing::ContainsRegex("1 Sample GPU +opening"));
}

TEST_F(Display, TemperatureAndPowerFitEightyColumns) {
  terminal = os::Terminal{};
  reach_a_quarter_in_ten_seconds();
  run.tell(event::Sampled{{.celsius = 71, .watts = 698.2}}, 0);
  EXPECT_THAT(frame(), HasSubstr("1 error  71C 698W"));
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
  EXPECT_EQ(shown,
            "device 0: testing 4.0 GiB of 8.0 GiB (50.0%) on Sample GPU\n"
            "device 0: memory.march found wrong data\n");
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
  run.tell(event::Progress{0.9}, 0);
  EXPECT_THAT(shown, HasSubstr(" left"));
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
  EXPECT_THAT(frame(), HasSubstr("  Rate    850 GB/s, best 935 GB/s             ████████▂▂▂▂▂▂▂▂\n"
                                 "  Clocks  core 2730 MHz, memory 11800 MHz\n"
                                 "  Heat    die 71 C, junction 84 C, memory 88 C, fan 62%, 431 of 450 W\n"
                                 "  Warning memory clock too high: 9% slower at 11800 MHz than at 10501 MHz\n"
                                 "  Errors  none in 8.0 s\n"));
}

TEST_F(Panel, AnErrorStaysWithTheStateAtItsMomentAndAllFitsEightyColumns) {
  fail_and_restore_the_clocks();
  const std::string text = frame();
  EXPECT_THAT(text,
              HasSubstr("  Errors  1, the latest 40.0 s ago\n"
                        "  Latest  after 8.0 s, in memory.march\n"
                        "          core 2730 MHz, memory 11800 MHz, die 71 C, junction 84 C, memory 88 C\n"));
  for (const std::string& line : split(text, '\n'))
    EXPECT_LT(std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; }), 80) << line;
}

TEST_F(Panel, ALowTerminalKeepsTheErrorLongest) {
  fail_and_restore_the_clocks();
  terminal.rows = 8;
  EXPECT_THAT(frame(), testing::AllOf(HasSubstr("Latest"), testing::Not(HasSubstr("Heat"))));
  terminal.rows = 3;
  EXPECT_THAT(split(frame(), '\n'), testing::ElementsAre(HasSubstr("1 error"), HasSubstr("opening"), ""));
}

}  // namespace
}  // namespace gpuvet::test
