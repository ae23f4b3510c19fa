#include "serialize/saved.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "serialize/json_document.hpp"
#include "support/scratch.hpp"

namespace gpuvet::test {
namespace {

std::string schema_one() { return read_saved_text(GPUVET_SOURCE_DIR "/tests/data/schema-1.json"); }

std::string read_back(const std::string& bytes) {
  const Scratch folder;
  folder.write("saved", bytes);
  return read_saved_text(folder / "saved");
}

std::string refusal_of(const std::string& bytes) {
  try {
    parse_saved_report(read_back(bytes), traits_of);
  } catch (const FormatError& error) {
    return error.what();
  }
  return "(accepted)";
}

std::string utf16_bytes(const std::u16string& units, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : units) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

// Whether `now` has every value of `then`.
bool has_all_of(const json::Node& now, const json::Node& then) {
  if (then.IsObject() && now.IsObject()) {
    return std::all_of(then.MemberBegin(), then.MemberEnd(), [&](const json::Node::Member& member) {
      return now.HasMember(member.name) && has_all_of(now[member.name], member.value);
    });
  }
  if (then.IsArray() && now.IsArray())
    return std::equal(now.Begin(), now.End(), then.Begin(), then.End(), has_all_of);
  return now == then;
}

// Later releases may add fields, but must lose and change none.
TEST(SavedFile, TheSchemaOneReportOpensWhole) {
  const Report report = parse_saved_report(schema_one(), traits_of);
  EXPECT_EQ(report.verdict, Verdict::fail);
  EXPECT_TRUE(has_all_of(JsonDocument(to_json(report)).root(), JsonDocument(schema_one()).root()));
}

TEST(SavedFile, AnEarlierReleasesNoteOnRoundsMarksItsCheckAsShortened) {
  const std::string note =
      "Ran 5 of 32 rounds to keep the level's time; --set memory.march.rounds=32 runs them all.";
  const Report saved{.devices = {{.checks = {{.notes = {note, "Another."}}, {.notes = {"Another."}}}}}};
  const Report read = parse_saved_report(to_json(saved), traits_of);
  EXPECT_EQ(read.devices.at(0).checks.at(0).shortened, note);
  EXPECT_EQ(read.devices[0].checks.at(1).shortened, std::nullopt);
}

TEST(SavedFile, MarksLineEndsAndUtf16ChangeNothing) {
  const std::string text = schema_one();
  const std::string windows = join(split(text, '\n'), "\r\n");
  const std::u16string wide(windows.begin(), windows.end());
  const std::string wanted = to_json(parse_saved_report(text, traits_of));
  for (const std::string& bytes :
       {"\xef\xbb\xbf" + text, windows, utf16_bytes(wide, false), utf16_bytes(wide, true),
        utf16_bytes(u"\ufeff" + wide, false), utf16_bytes(u"\ufeff" + wide, true)}) {
    EXPECT_TRUE(to_json(parse_saved_report(read_back(bytes), traits_of)) == wanted);
  }
}

TEST(SavedFile, ALogWithItsKeysInAnotherOrderReadsTheSame) {
  const std::string path = GPUVET_SOURCE_DIR "/tests/fuzz/run.log";
  std::string reordered;
  for (const std::string& line : split(trim(read_saved_text(path)), '\n')) {
    // The first member goes to the end.
    const std::size_t comma = line.find(',');
    reordered +=
        "{" + line.substr(comma + 1, line.size() - comma - 2) + "," + line.substr(1, comma - 1) + "}\n";
  }
  ASSERT_FALSE(begins_like_log(reordered));
  const Scratch folder;
  folder.write("reordered", reordered);
  EXPECT_TRUE(to_json(read_saved_run(folder / "reordered", 1, traits_of)) ==
              to_json(read_saved_run(path, 1, traits_of)));
}

TEST(SavedFile, Utf16KeepsEveryCharacterAndSurvivesATear) {
  EXPECT_EQ(read_back(utf16_bytes(u"\ufeffa\u00e9\u20ac\U0001f525", false)), "a\u00e9\u20ac\U0001f525");
  EXPECT_EQ(read_back(utf16_bytes(u"\ufeffa\U0001f525", true).substr(0, 7)), "a\ufffd");
}

TEST(SavedFile, ACountMayHaveAPointButNoFraction) {
  const std::string start = R"({"schema": 1.0, "verdict": "fail", "host": {}, "devices": [{"index": )";
  EXPECT_EQ(parse_saved_report(start + "3.0}]}", traits_of).devices.at(0).info.index, 3);
  EXPECT_THAT(refusal_of(start + "3.5}]}"), testing::HasSubstr("index"));
}

TEST(SavedFile, ACutAnywhereIsCalledTruncation) {
  const std::string text =
      R"({"schema": 1, "verdict": "pass", "seconds": -1.5e3, "signal": null, "devices": []})";
  for (std::size_t size = 1; size < text.size(); ++size) {
    EXPECT_THAT(refusal_of(text.substr(0, size)), testing::HasSubstr("truncated")) << size;
    EXPECT_THAT(refusal_of(text.substr(0, size) + std::string(9, '\0')),
                testing::HasSubstr(size > 1 ? "truncated" : ""))
        << size;
  }
}

TEST(SavedFile, ARefusalGivesItsCause) {
  const std::string start = R"({"schema": 1, "verdict": "pass", "host": {}, "devices": )";
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {" \n", "empty"},
           {"<html>", "line 1"},
           {"{\n\"a\": 1,\n}", "line 3"},
           {"[1]", "object"},
           {"\x1f\x8b\x08", "compressed"},
           {R"({"name": "other", "version": 3})", "\"schema\""},
           {R"({"devices": "changed", "schema": 2})", "schema 2"},
           {R"({"fleet_schema": 1})", "overview"},
           {to_json(Event{.body = event::Note{}}) + "{", "event log"},
           {std::string(start).append("[]}\n").append(start).append("[]}"), "line 2"},
           {start + R"([{"checks": [{"status": "good"}]}]})", "devices: checks: status"},
           {start + R"([{"checks": [{"totals": {"read_as_one": [1]}}]}]})", "32"},
           {start + R"([], "later": )" + std::string(1'000'000, '['), "32"},
           {start + R"([], "notes": [)" + join(std::vector<std::string>(list_entry_limit + 1, "\"\""), ",") +
                "]}",
            "500000"},
       }) {
    EXPECT_THAT(refusal_of(bytes), testing::HasSubstr(cause));
  }
}

TEST(SavedFile, AHugeFileIsRefused) {
  const Scratch folder;
  folder.write("huge", "{");
  std::filesystem::resize_file(folder / "huge", saved_size_limit + 1);
  EXPECT_THAT([&] { read_saved_text(folder / "huge"); },
              testing::ThrowsMessage<FormatError>(testing::HasSubstr("256 MiB")));
}

}  // namespace
}  // namespace gpuvet::test
