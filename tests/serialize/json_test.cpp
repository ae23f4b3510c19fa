#include "serialize/json.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <bit>

#include "serialize/json_document.hpp"
#include "serialize/json_tree.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

TEST(JsonForm, AReportReadsBackAsItWasWritten) {
  SampleRun run(2);
  run.tell(
      event::CheckStarted{
          "memory.march", 0, {{"rounds", UINT64_MAX}, {"wait", Seconds(1.5)}, {"unit", "word"}}},
      0);
  run.tell(one_bad_bit("memory.march"), 0);
  run.end_checks(1);
  const std::string text = to_json(run.finish(2));
  const Report read = report_from_json(text);
  EXPECT_EQ(to_json(read), text);
  EXPECT_EQ(read.devices[0].checks[0].parameters, run.report.devices[0].checks[0].parameters);
  EXPECT_THAT(text, testing::HasSubstr(R"("actual": "0xffffff7f")"));
  EXPECT_THAT(text, testing::HasSubstr(R"("seed": "42")"));
}

template <std::size_t... Index>
std::vector<EventBody> one_of_each_event(std::index_sequence<Index...> /*indexes*/) {
  return {EventBody(std::in_place_index<Index>)...};
}

TEST(JsonForm, EveryKindOfEventReadsBackFromOneLine) {
  for (const EventBody& body :
       one_of_each_event(std::make_index_sequence<std::variant_size_v<EventBody>>())) {
    const std::string line = to_json(Event{Seconds(1.5), 3, body});
    EXPECT_EQ(line.find('\n'), line.size() - 1);
    EXPECT_EQ(event_from_json(line).body.index(), body.index()) << line;
    EXPECT_EQ(to_json(event_from_json(line)), line);
  }
}

TEST(JsonForm, EverySeedReachesTheWorkerExactly) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Job read = job_from_json(to_json(Job{job::BuildPrograms{.plan = {.seed = seed}}}));
    RC_ASSERT(std::get<job::BuildPrograms>(read.work).plan.seed == seed);
  }));
}

TEST(JsonForm, AnyBytesFromADriverStillMakeAReadableEvent) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const Event read = event_from_json(to_json(Event{.body = event::DriverOutput{bytes}}));
    RC_ASSERT(std::holds_alternative<event::DriverOutput>(read.body));
  }));
}

TEST(JsonTree, KeepsTheOrderOfMembersInBothLayouts) {
  const json::Object object{{"z", std::vector{-1, 2}},
                            {"a", json::Object{{"state", Verdict::fail}, {"none", std::optional<int>()}}},
                            {"empty", json::List{}}};
  EXPECT_EQ(json::compact(object), R"({"z":[-1,2],"a":{"state":"fail","none":null},"empty":[]})");
  EXPECT_EQ(json::indented(object), R"({
  "z": [
    -1,
    2
  ],
  "a": {
    "state": "fail",
    "none": null
  },
  "empty": []
})");
}

TEST(JsonTree, AMeasureNeverLooksLikeACountAndWhatIsNoNumberIsNull) {
  EXPECT_EQ(json::compact(std::vector<double>{3, -0.0, 0.1, 2e12, 1e-5, 1e21, NAN, -INFINITY}),
            "[3.0,-0.0,0.1,2000000000000.0,1e-05,1e+21,null,null]");
  EXPECT_EQ(json::compact(UINT64_MAX), "18446744073709551615");
}

TEST(JsonTree, EveryNumberReadsBackExactly) {
  EXPECT_TRUE(rc::check([](std::uint64_t bits) {
    const auto number = std::bit_cast<double>(bits * 0x9e3779b97f4a7c15);
    RC_PRE(std::isfinite(number));
    RC_ASSERT(std::strtod(json::compact(number).c_str(), nullptr) == number);
  }));
}

TEST(JsonTree, ControlsAreEscapedAnywhereInATextAndBadBytesAreReplaced) {
  const std::string filler(40, 'x');
  for (char control = 0; control < 0x20; ++control) {
    const std::string text = (filler + control).append(filler);
    const JsonDocument document(json::compact(json::Object{{"text", text}}));
    EXPECT_EQ(json::text_of(document.root()["text"]), text);
    EXPECT_EQ(json::compact(text).find(control), std::string::npos);
  }
  EXPECT_EQ(json::compact("\u00e9\xff\"\xe2\x82"), "\"\u00e9\ufffd\\\"\ufffd\"");
  EXPECT_EQ(json::compact_ascii("\u2028\U0001f600\xff"), R"("\u2028\uD83D\uDE00\uFFFD")");
}

TEST(JsonForm, FieldsOfALaterReleaseAreIgnored) {
  EXPECT_EQ(report_from_json(R"({"schema": 1, "verdict": "fail", "later": [1]})").verdict, Verdict::fail);
}

TEST(JsonForm, AWrongTypeIsRefusedWithThePathToIt) {
  EXPECT_THAT([] { report_from_json(R"({"devices": [{"index": -1}]})"); },
              testing::ThrowsMessage<FormatError>(testing::HasSubstr("devices: index:")));
  for (const char* text : {"", "[]", "{", R"({"verdict": "fine"})"}) {
    EXPECT_THROW(report_from_json(text), FormatError) << text;
  }
}

}  // namespace
}  // namespace gpuvet::test
