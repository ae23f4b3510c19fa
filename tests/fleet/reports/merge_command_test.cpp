// gpuvet fleet merge, as a user runs it.
#include <gmock/gmock.h>

#include "analysis/causes.hpp"
#include "fleet/reports/sample_fleet.hpp"
#include "fleet/reports/summary_output.hpp"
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
  [[nodiscard]] SummaryOutput overview(const std::string& options = "") const {
    return summary_in(merge("--format json" + (options.empty() ? "" : " " + options)).out);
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
  EXPECT_EQ(overview().flags(), Words{"warning slow"});
  EXPECT_THAT(merge().out, HasSubstr("10.0%"));
  EXPECT_EQ(merge().exit_code, 0);
  EXPECT_EQ(merge("--strict").exit_code, 1);
  other.write("hosts", "\xef\xbb\xbfn[1-2]\r\nn7\r\n");
  const Outcome missing = merge("--format json --expect-hosts @" + other / "hosts");
  EXPECT_EQ(missing.exit_code, 3);
  EXPECT_EQ(summary_in(missing.out).flags(),
            (Words{"missing missing-host", "missing missing-host", "warning slow"}));
  EXPECT_EQ(merge("--expect-hosts n[1-2] " GPUVET_SOURCE_DIR "/tests/data/schema-1.json").exit_code, 1);
}

TEST_F(MergeCommand, BadFilesAreNamedAndTheRestMerged) {
  save(sample_node("n1"));
  folder.write("rack/cut.json", to_json(sample_node("n2")).substr(0, 500));
  folder.write("new.json", R"({"schema": 2})");
  folder.write("notes.txt", "not a report");
  const Outcome outcome = merge("--format json " + other / "absent.json");
  EXPECT_EQ(outcome.exit_code, 3);
  std::map<std::string, Words> files_by_state;
  for (const SummaryRow& row : summary_in(outcome.out).rows)
    files_by_state[row.state].push_back(row.file.value());
  EXPECT_EQ(files_by_state["pass"], Words(4, folder / "n1.json"));
  EXPECT_THAT(
      files_by_state["unreadable"],
      testing::UnorderedElementsAre(folder / "rack/cut.json", folder / "new.json", other / "absent.json"));
}

TEST_F(MergeCommand, AnEmptyFolderIsNoPass) {
  EXPECT_EQ(merge().exit_code, 3);
  EXPECT_EQ(overview().flags(), Words{"unreadable unreadable"});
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
    const Outcome outcome = merge("--format json --strict --baseline " + other / baseline);
    EXPECT_EQ(outcome.exit_code, 1) << baseline;
    EXPECT_EQ(summary_in(outcome.out).flags(), Words(4, "fail slow-against-baseline"));
  }
}

TEST_F(MergeCommand, ItsOwnOutputIsNoInputAndNoInputIsOverwritten) {
  save(sample_node("n1"));
  for (int time = 0; time < 2; ++time) EXPECT_EQ(merge("--report " + folder / "fleet.json").exit_code, 0);
  EXPECT_EQ(merge("--report " + folder / "n1.json").exit_code, 2);
  EXPECT_EQ(folder.read("n1.json"), to_json(sample_node("n1")));
}

TEST_F(MergeCommand, AnInputThatCannotBeReadAndABaselineAreNotOverwrittenEither) {
  save(sample_node("n1"));
  ASSERT_EQ(merge("--report " + other / "fleet.json").exit_code, 0);
  const std::string baseline = other.read("fleet.json");
  EXPECT_EQ(merge("--baseline " + other / "fleet.json" + " --report " + other / "fleet.json").exit_code, 2);
  EXPECT_EQ(other.read("fleet.json"), baseline);
  folder.write("cut.json", R"({"schema": 1, "verd)");
  for (const std::string command : {"fleet merge ", "history "})
    EXPECT_EQ(run_gpuvet(command + folder.path().string() + " --report " + folder / "cut.json").exit_code, 2);
  EXPECT_EQ(folder.read("cut.json"), R"({"schema": 1, "verd)");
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
