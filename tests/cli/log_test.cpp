#include "serialize/log.hpp"

#include <gmock/gmock.h>

#include <future>

#include "checks/catalog.hpp"
#include "output/sinks/async_writer.hpp"
#include "serialize/json.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

struct LoggedRun : SampleRun {
  LogFilter filter;
  std::string text;

  LoggedRun() {
    observer = [this](const Event& event) { text += filter.line_for(event); };
    observer({.body = event::RunStarted{report.version, report.started, report.command, report.host,
                                        report.plan}});
    observer({.body = event::DeviceFound{report.devices[0].info}});
  }
};

std::string log_of_a_pass() {
  LoggedRun run;
  run.tell(event::CheckStarted{"memory.march"}, 0);
  run.end_checks();
  run.tell(event::DeviceFinished{}, 0);
  run.finish();
  return run.text + closing_log_line(run.report);
}

Report read_log_text(std::string_view text, std::optional<std::uint64_t> run = std::nullopt) {
  LogReader reader(traits_of, run);
  reader.read(text.substr(0, text.size() / 2));
  reader.read(text.substr(text.size() / 2));
  return reader.finish();
}

TEST(Logs, ARunThatIsTornAnywhereNeverPassesEvenAfterOneThatDid) {
  const std::string whole = log_of_a_pass();
  EXPECT_EQ(read_log_text(whole + whole).verdict, Verdict::pass);
  for (std::size_t size = 1; size < whole.size() - 1; size += 41) {
    const std::string torn = whole + whole.substr(0, size);
    EXPECT_EQ(read_log_text(torn).verdict, Verdict::inconclusive) << size;
    EXPECT_EQ(read_log_text(torn, 1).verdict, Verdict::pass) << size;
  }
  EXPECT_EQ(read_log_text(whole + std::string(100, '\0')).verdict, Verdict::inconclusive);
}

TEST(Logs, ARunWithNoEndNamesItsCheckAndCaseThoughAnEarlierPassWasRight) {
  LoggedRun run;
  run.end_checks();
  run.tell(event::CheckStarted{"memory.copy"}, 0);
  run.tell(event::CaseStarted{"odd"}, 0);
  const Report report = read_log_text(run.text + R"({"time":3,"dev)");
  EXPECT_EQ(report.devices.at(0).verdict, Verdict::inconclusive);
  EXPECT_THAT(report.findings.at(0).message, testing::ContainsRegex("memory.copy.* 0.* odd"));
  EXPECT_THAT(report.notes.at(0), HasSubstr(" 7 "));
}

TEST(Logs, AFaultBeforeTheFreezeStillFailsAndALaterRunPointsToIt) {
  LoggedRun run;
  run.tell(one_bad_bit("memory.march"), 0);
  const std::string log = run.text + "{\"ti\n" + log_of_a_pass();
  EXPECT_EQ(read_log_text(log, 1).verdict, Verdict::fail);
  EXPECT_EQ(read_log_text(log).verdict, Verdict::pass);
  EXPECT_THAT(read_log_text(log).notes.at(0), HasSubstr(" 1 "));
  EXPECT_THROW(read_log_text(log, 3), FormatError);
}

TEST(Logs, HeartbeatsAndRepeatsAreLeftOut) {
  LoggedRun run;
  run.tell(event::CheckStarted{"memory.march", 1}, 0);
  run.text.clear();
  for (int beat = 0; beat < 100; ++beat) {
    run.now = Seconds(0.1 * beat);
    run.tell(event::Working{});
    run.tell(event::Progress{}, 0);
    run.tell(event::Sampled{}, 0);
    run.tell(event::Counted{{beat / 50}}, 0);
    run.tell(event::CaseFinished{"memory.march", {"case"}}, 0);
  }
  EXPECT_EQ(std::count(run.text.begin(), run.text.end(), '\n'), 5 + 2);
}

TEST(Logs, ARunWithoutSensorsOrAnEndSaysHowLongItLasted) {
  LoggedRun run;
  run.tell(event::CheckStarted{"memory.march"}, 0);
  const auto lines_before = std::ranges::count(run.text, '\n');
  for (int beat = 0; beat <= 4 * 602; ++beat) {
    run.now = Seconds(0.25 * beat);
    run.tell(event::Working{});
  }
  EXPECT_EQ(read_log_text(run.text).seconds, Seconds(600));
  EXPECT_EQ(std::ranges::count(run.text, '\n') - lines_before, 120);
}

TEST(AsyncWriters, ADiskThatStallsHoldsNobodyUpAndThenGetsEverythingInOrder) {
  std::promise<void> release;
  const auto written = std::make_shared<std::string>();
  output::AsyncWriter writer([written, gate = release.get_future().share()](const std::string& text) {
    gate.wait();
    *written += text;
    return true;
  });
  for (const char* text : {"a", "b", "c"}) writer.send(text);
  EXPECT_NE(writer.flush(monotonic_now() + Seconds(0.05)), std::nullopt);
  release.set_value();
  EXPECT_EQ(writer.flush(std::nullopt), std::nullopt);
  EXPECT_EQ(*written, "abc");
}

TEST(AsyncWriters, ABacklogIsBounded) {
  std::promise<void> release;
  output::AsyncWriter writer(
      [gate = release.get_future().share()](const std::string&) {
        gate.wait();
        return true;
      },
      4);
  for (int count = 0; count < 20; ++count) writer.send("x");
  release.set_value();
  EXPECT_NE(writer.flush(std::nullopt), std::nullopt);
}

}  // namespace
}  // namespace gpuvet::test
