// gpuvet fleet merge, as a user runs it.
#include <gmock/gmock.h>

#include "analysis/causes.hpp"
#include "fleet/reports/sample_fleet.hpp"
#include "serialize/json.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class MergeCommand : public testing::Test {
 protected:
  void save(const Report& report) const { folder.write(report.host.name + ".json", to_json(report)); }
  [[nodiscard]] Outcome merge(const std::string& options = "") const {
    return run_gpuvet("fleet merge " + folder.path().string() + (options.empty() ? "" : " " + options));
  }

  Scratch folder;
  Scratch other;
};

TEST_F(MergeCommand, TheExitStatusFollowsTheWorst) {
  Report node = sample_node("n1");
  save(node);
  EXPECT_EQ(merge("--strict --expect-hosts n[1]").exit_code, 0);
  scale_memory_rate(node, 2, 0.9);
  save(node);
  EXPECT_THAT(merge().out, HasSubstr("10.0% under its peers'"));
  EXPECT_EQ(merge().exit_code, 0);
  EXPECT_EQ(merge("--strict").exit_code, 1);
  other.write("hosts", "\xef\xbb\xbfn[1-2]\r\nn7\r\n");
  const Outcome missing = merge("--expect-hosts @" + other / "hosts");
  EXPECT_EQ(missing.exit_code, 3);
  EXPECT_THAT(missing.out, HasSubstr("2 hosts missing"));
  EXPECT_EQ(merge("--expect-hosts n[1-2] " GPUVET_SOURCE_DIR "/tests/data/schema-1.json").exit_code, 1);
}

TEST_F(MergeCommand, BadFilesAreNamedAndTheRestMerged) {
  save(sample_node("n1"));
  folder.write("rack/cut.json", to_json(sample_node("n2")).substr(0, 500));
  folder.write("new.json", R"({"schema": 2})");
  folder.write("notes.txt", "not a report");
  const Outcome outcome = merge(other / "absent.json");
  EXPECT_EQ(outcome.exit_code, 3);
  for (const char* part : {"cut.json: it is truncated", "new.json: it has schema 2",
                           "absent.json: No such file", "4 cards on 1 host: 4 pass; 3 files unreadable"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part));
  }
}

TEST_F(MergeCommand, AnEmptyFolderIsNoPass) {
  EXPECT_EQ(merge().exit_code, 3);
  EXPECT_THAT(merge().out, HasSubstr("holds no .json file"));
}

TEST_F(MergeCommand, AnOverviewAReportOrAFolderIsABaseline) {
  Report node = sample_node("n1");
  save(node);
  other.write("old/n1.json", to_json(node));
  ASSERT_EQ(merge("--report " + other / "fleet.json").exit_code, 0);
  for (std::size_t card = 0; card < 4; ++card) scale_memory_rate(node, card, 0.9);
  save(node);
  EXPECT_EQ(merge("--strict").exit_code, 0);
  for (const char* baseline : {"fleet.json", "old/n1.json", "old"}) {
    const Outcome outcome = merge("--strict --baseline " + other / baseline);
    EXPECT_EQ(outcome.exit_code, 1) << baseline;
    EXPECT_THAT(outcome.out, HasSubstr("10.0% under its own baseline"));
  }
}

TEST_F(MergeCommand, ItsOwnOutputIsNoInputAndNoInputIsOverwritten) {
  save(sample_node("n1"));
  for (int time = 0; time < 2; ++time) EXPECT_EQ(merge("--report " + folder / "fleet.json").exit_code, 0);
  EXPECT_EQ(merge("--report " + folder / "n1.json").exit_code, 2);
  EXPECT_EQ(folder.read("n1.json"), to_json(sample_node("n1")));
}

TEST_F(MergeCommand, BadUsageNamesTheOption) {
  save(sample_node("n1"));
  for (const std::string option :
       {"--format ocp", "--report out.xml", "--report /proc/out.json", "--expect-hosts n[2-1]",
        "--expect-hosts @absent", "--baseline absent.json"}) {
    const Outcome outcome = merge(option);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(option + ": "));
  }
}

TEST_F(MergeCommand, NamesStayText) {
  Report node = sample_node("<i>\x1b[2J");
  node.devices[0].info.name = node.devices[1].info.driver = "<i>\x1b[2J";
  give_finding(node, 2, cause::hang);
  node.devices[2].findings[0].message = node.devices[2].findings[0].code = "<i>\x1b[2J";
  save(node);
  EXPECT_THAT(merge("--report " + other / "fleet.html").out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(other.read("fleet.html"), testing::AllOf(HasSubstr("<table>"), Not(HasSubstr("<i>"))));
}

TEST_F(MergeCommand, ALargeFleetListsItsGoodCardsOnlyOnRequest) {
  save(sample_node("n1", 40));
  EXPECT_THAT(merge().out, Not(HasSubstr("n1 ")));
  EXPECT_THAT(merge("--verbose").out, HasSubstr("n1 "));
  EXPECT_THAT(merge("--format json").out, HasSubstr("n1-39"));
}

}  // namespace
}  // namespace gpuvet::test
