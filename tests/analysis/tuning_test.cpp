#include "analysis/tuning.hpp"

#include <gmock/gmock.h>

#include "output/formats.hpp"
#include "serialize/json.hpp"
#include "support/tuned_run.hpp"

namespace gpuvet::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

bool warns_of_memory_clock(const std::function<void(TunedRun&)>& after_stock_clocks) {
  TunedRun run;
  run.hold(2700, 10500, 900e9);
  after_stock_clocks(run);
  return std::ranges::count(run.conclude().findings, "memory-clock-too-high", &Finding::code) == 1;
}

TEST(Tuning, ARateThatFallsAsTheMemoryClockRisesIsAWarning) {
  TunedRun run;
  run.hold(2700, 10500, 900e9);
  run.hold(2700, 11000, 940e9);
  run.hold(2700, 11500, 870e9);
  const DeviceReport& device = run.conclude();
  EXPECT_EQ(device.verdict, Verdict::pass);
  EXPECT_THAT(device.findings.at(0).message, ContainsRegex("940 .*11000 .*870 .*11500 "));
}

TEST(Tuning, OtherFallsOfTheRateAreNotBlamedOnTheMemoryClock) {
  EXPECT_TRUE(warns_of_memory_clock([](TunedRun& run) { run.hold(2700, 11000, 850e9); }));
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) { run.hold(2700, 11000, 890e9); })) << "noise";
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) { run.hold(2700, 5000, 430e9); })) << "a lower clock";
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) { run.hold(2400, 11000, 850e9); })) << "a slower core";
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) { run.hold(2700, 11000, 850e9, 1); })) << "a moment";
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) {
    run.hold(2700, 11000, 700e9);
    run.hold(2700, 11000, 940e9, 0.5);
  })) << "a disturbance that passed";
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) {
    run.tell(event::CheckStarted{"memory.copy"}, 0);
    run.hold(2700, 11000, 700e9);
  })) << "another check";
  EXPECT_FALSE(warns_of_memory_clock([](TunedRun& run) {
    run.report.devices.at(0).health.shared = true;
    run.hold(2700, 11000, 700e9);
  })) << "another program";
}

TEST(Tuning, EachPairOfClocksHasItsTimeRateAndErrorsInEveryFormat) {
  TunedRun run;
  run.hold(2700, 10500, 900e9);
  run.hold(2700, 11500, 980e9, 6);
  run.tell(one_bad_bit("memory.march"), 0);
  run.hold(2700, 11500, 980e9, 2);
  run.conclude();
  const Report saved = parse_saved_report(to_json(run.report), traits_of);
  const std::string text = output::render_text(saved, {});
  EXPECT_THAT(text, ContainsRegex("10500 +2700 +3.8 s +0 +900 GB/s\n +11500 +2700 +8.0 s +1 +980 GB/s"));
  EXPECT_THAT(text, ContainsRegex("10.0 s +memory.march +1 +2700 +11500 +88 C"));
  EXPECT_THAT(output::render_html(saved, {}),
              HasSubstr("<td>11500</td><td>2700</td><td>8.0 s</td><td>1</td>"));
}

TEST(Tuning, TheClocksOfACardThatPassedUntunedAreLeftToVerboseAndAFold) {
  TunedRun run;
  run.hold(2700, 10500, 900e9);
  run.hold(2400, 10500, 900e9);
  run.conclude();
  EXPECT_THAT(output::render_text(run.report, {}), testing::Not(ContainsRegex("10500 +2700")));
  EXPECT_THAT(output::render_text(run.report, {.verbose = true}), ContainsRegex("10500 +2700"));
  EXPECT_THAT(output::render_html(run.report, {}), ContainsRegex("<details>.*<td>10500</td>.*</details>"));
}

TEST(Tuning, AnErrorJustAfterAChangeBelongsToTheNewClocks) {
  TunedRun run;
  run.hold(2700, 10500, 900e9);
  run.now += Seconds(0.2);
  run.tell(one_bad_bit("memory.march"), 0);
  run.now += Seconds(0.01);
  run.sample(2700, 12000);
  run.hold(2700, 10500, 900e9);
  const Tuning& tuning = run.conclude().tuning;
  EXPECT_EQ(tuning.clocks.at(0).errors, 0);
  EXPECT_EQ(tuning.clocks.at(1).errors, 1);
  EXPECT_EQ(tuning.errors.at(0).sample.value_or(Sample{}).memory_mhz, 12000);
}

TEST(Tuning, ALongRunStaysBoundedKeepsItsMemoryClocksApartAndLosesNoError) {
  TunedRun run;
  for (int step = 0; step < 300; ++step) {
    run.tell(one_bad_bit("memory.march"), 0);
    run.hold(1500 + 15 * (step * 37 % 100), step % 2 == 0 ? 10500 : 11000, 900e9, 3);
  }
  const Tuning& tuning = run.conclude().tuning;
  ASSERT_EQ(tuning.clocks.size(), clock_pair_limit);
  std::uint64_t errors = 0;
  for (const ClockPair& pair : tuning.clocks) {
    EXPECT_EQ(pair.memory_mhz.lowest, pair.memory_mhz.highest);
    errors += pair.errors;
  }
  EXPECT_EQ(errors, 300);
  ASSERT_EQ(tuning.errors.size(), error_moment_limit);
  EXPECT_EQ(tuning.errors.front().time, Seconds(0));
  EXPECT_EQ(tuning.errors.back().time, Seconds(897));
}

TEST(Tuning, AHangUnderAPartialLoadNamesTheLoadAndTheClock) {
  TunedRun run;
  run.tell(event::CheckStarted{"burn.ramp"}, 0);
  run.tell(event::Progress{0.1, {.load_percent = 15}}, 0);
  run.sample(2940, 10500);
  run.tell(event::CheckFinished{.check = "burn.ramp", .status = Status::hung}, 0);
  EXPECT_THAT(run.conclude().findings.at(0).message, ContainsRegex("15%.*2940 "));
}

}  // namespace
}  // namespace gpuvet::test
