#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "fleet/slurm/cluster.hpp"
#include "fleet/slurm/run.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "serialize/json.hpp"

namespace gpuvet::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

TEST(FleetRun, RefusesBadUsageBeforeAskingSlurm) {
  const Scratch folder;
  const Environment no_slurm{{"PATH", folder.path().string()}};
  const std::string base = "fleet run --nodes a --output " + (folder / "reports") + " ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fleet run --output x", "--nodes LIST"},
      {"fleet run --nodes a", "--output DIR"},
      {"fleet run --nodes a/../b --output x", "--nodes a/../b"},
      {base + "--concurrency 0", "--concurrency 0"},
      {base + "--start-timeout soon", "--start-timeout soon"},
      {base + "--copy-to tmp", "--copy-to tmp"},
      {base + "--srun=reboot", "--srun reboot"},
      {base + "--timeout 1m -- --duration 2m", "--timeout 1m"},
      {"--duration 2m --strict " + base + "--timeout 1m", "--timeout 1m"},
      {base + "-- --memory 9x", "--memory 9x"},
      {base + "-- --bogus", "--bogus"},
      {base + "-- --format=text", "--format"},
      {base + "-- devices", "--"},
      {base + "--drain -- --inject=memory", "--inject"},
      {base + "--resume -- --inject=bit-flip", "--inject"},
      {base + "--resume -- status", "status"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run_gpuvet(arguments, no_slurm);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  const Outcome outcome = run_gpuvet(base, no_slurm);
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.err, HasSubstr("sinfo"));
}

TEST(FleetRun, SetsNoBaselineOrLogAside) {
  const Scratch folder;
  write_script(folder, "bin/sinfo", "echo 'a|main|down|gpu:1|none'; echo 'b|main|down|gpu:1|none'");
  const auto run = [&](const std::string& arguments) {
    return run_gpuvet("fleet run --partition main --output " + folder / "reports" + arguments,
                      {{"PATH", folder / "bin"}})
        .exit_code;
  };
  const std::string log = to_json(Event{.body = event::RunStarted{}});
  folder.write("reports/b.json", log);
  EXPECT_EQ(run(""), 2);
  EXPECT_EQ(folder.read("reports/b.json"), log);
  folder.write("reports/b.json", "a baseline");
  EXPECT_EQ(run(" -- --baseline " + folder / "reports/b.json"), 2);
  EXPECT_EQ(folder.read("reports/b.json"), "a baseline");
  EXPECT_EQ(run(""), 3);
}

TEST(FleetRun, ReplacesAnOldPassButNeverAnOldFailure) {
  const Scratch folder;
  write_script(folder, "bin/sinfo", "echo 'a|main|down|gpu:1|none'; echo 'b|main|down|gpu:1|none'");
  const std::string failure = to_json(Report{.verdict = Verdict::fail});
  folder.write("reports/a.json.old", failure);
  Child({"touch", "--date=2025-01-31T14:00:00Z", folder / "reports/a.json.old"}, {}).wait();
  folder.write("reports/b.json.old", to_json(Report{.verdict = Verdict::pass}));
  folder.write("reports/a.json", "the latest");
  folder.write("reports/b.json", "the latest");
  run_gpuvet("fleet run --partition main --output " + folder / "reports", {{"PATH", folder / "bin"}});
  EXPECT_EQ(folder.read("reports/a-failed-20250131T140000Z.json.old"), failure);
  EXPECT_EQ(folder.read("reports/a.json.old"), "the latest");
  EXPECT_EQ(os::list_folder(folder / "reports").size(), 3);
}

TEST(FleetRun, TheCopysNameIsOnNoCommandLine) {
  const Scratch folder;
  write_script(folder, "bin/sinfo", "[[ $* == *%G* ]] && echo 'a|main|idle|gpu:1|none'");
  write_script(folder, "bin/srun", R"(echo "$*" >"$0.arguments"; echo "$SLURM_BCAST" >"$0.copy")");
  run_gpuvet("fleet run --partition main --copy-to /copies --output " + folder / "reports",
             {{"PATH", folder / "bin"}, {"SLURM_BCAST", "/known"}});
  EXPECT_THAT(folder.read("bin/srun.copy"), testing::MatchesRegex("/copies/gpuvet-[0-9a-f]{16}\n"));
  EXPECT_THAT(folder.read("bin/srun.arguments"),
              testing::AllOf(HasSubstr("--nodelist=a"), testing::Not(HasSubstr("/copies"))));
}

TEST(FleetRun, AHeldNodeWithAnUnreadableReportIsNotCalledHung) {
  const Scratch folder;
  write_script(folder, "bin/sinfo", "[[ $* == *%G* ]] && echo 'a|main|idle|gpu:1|none'");
  write_script(folder, "bin/scancel", "true");
  write_script(folder, "bin/srun",
               fmt::format("echo '0: {{'; printf '{}{}' >&2; exec /bin/sleep 600", fleet::started_line,
                           fleet::holding_line));
  const Outcome outcome = run_gpuvet("fleet run --partition main --drain --output " + folder / "reports",
                                     {{"PATH", folder / "bin"}});
  EXPECT_THAT(outcome.out, ContainsRegex("a +missing +silent: .*unreadable"));
}

TEST(FleetRun, ReadsStatesGpusAndPartitionsAsSinfoGivesThem) {
  const std::vector<fleet::SlurmNode> nodes = fleet::parse_nodes(
      "a|x|mixed|gpu:a100:4(S:0,1),gpu:t4:2,mps:400|none\na|main*|mixed||none\na|y|mixed||none\n"
      "b|x|idle~|(null)|none\nb|y|idle~|(null)|none\nc|x|idle*|gpu:1|none\nd|x|draining@|gpu:1|fan|psu\n"
      "../e|x|idle|gpu:1|none\n");
  ASSERT_EQ(nodes.size(), 4);
  EXPECT_EQ(nodes[0].gpus, 6);
  EXPECT_EQ(nodes[0].partitions, "main");
  EXPECT_EQ(nodes[1].gpus, 0);
  EXPECT_EQ(nodes[1].partitions, "x,y");
  EXPECT_FALSE(nodes[0].obstacle || nodes[1].obstacle);
  EXPECT_THAT(nodes[2].obstacle.value(), StartsWith("down:"));
  EXPECT_THAT(nodes[3].obstacle.value(), ContainsRegex("^down:.*draining.*fan[|]psu"));
}

class FleetOnSlurm : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::optional<std::string> reason = isolate_for_cluster()) GTEST_SKIP() << *reason;
    write_script(folder_, "task-prolog", R"(echo "print Welcome"
case $SLURMD_NODENAME in
  faulty) echo "export FAULT_LAYER=gpu;stuck:device=1" ;;
  stalled) echo "export FAULT_LAYER=gpu;stall" ;;
  short) echo "unset POCL_DEVICES" ;;
  mute) exit 1 ;;
esac)");
    write_script(folder_, "freeze", "echo 'gpuvet: started on the node' >&2; exec sleep 600");
    std::filesystem::create_directory(folder_ / "copies");
    cluster_.emplace(folder_, Words{"good", "faulty", "stalled", "short", "mute", "busy", "frozen"},
                     fmt::format("TaskProlog={}\nPartitionName=fine Nodes=good\n", folder_ / "task-prolog"));
  }

  [[nodiscard]] Child start(const std::string& options, const std::string& arguments = "") const {
    Environment environment = with_faults("gpu", 2);
    environment["SLURM_CONF"] = folder_ / "slurm.conf";
    environment["PATH"] = folder_ / "bin" + ":" + os::variable("PATH");
    environment["SLURM_JOB_ID"] = "999";  // as inside an allocation, which must not matter
    return Child(gpuvet_command(fmt::format(
                     "fleet run --output {} {} -- --only memory.march --memory 4M --hang-timeout 100 {}",
                     folder_ / "reports", options, arguments)),
                 environment);
  }

  [[nodiscard]] std::string copied() const { return " --copy-to " + (folder_ / "copies"); }
  [[nodiscard]] std::string frozen() const { return " --program " + (folder_ / "freeze"); }
  [[nodiscard]] Report saved(const std::string& node) const {
    return report_from_json(folder_.read("reports/" + node + ".json"));
  }
  [[nodiscard]] bool jobs_become(const std::string& names) const {
    return eventually([&] { return cluster_->run("squeue -h -o %j").out == names; });
  }

  void gathers_reports_and_drains_only_failures() {
    folder_.write("reports/dead.json", "an earlier pass");
    const Outcome all = start("--nodes good,faulty,short,mute,dead,x[1-2] --drain" + copied()).wait();
    EXPECT_EQ(all.exit_code, 1) << all.err;
    for (const char* line :
         {"good +pass", "faulty +fail +device 1", "short +inconclusive .*2 GPUs", "mute +missing +silent",
          "dead +missing +down.*unplugged", "x2 +missing +unknown"}) {
      EXPECT_THAT(all.out, ContainsRegex(line));
    }
    EXPECT_THAT(all.err, HasSubstr("[7/7] "));
    EXPECT_EQ(saved("good").host.name, "good");
    EXPECT_EQ(saved("good").devices.size(), 2);
    EXPECT_EQ(saved("faulty").verdict, Verdict::fail);
    EXPECT_FALSE(std::filesystem::exists(folder_ / "reports/dead.json"));
    EXPECT_EQ(folder_.read("reports/dead.json.old"), "an earlier pass");
    EXPECT_EQ(os::list_folder(folder_ / "copies").size(), 1)
        << "only mute, where it never ran, keeps its copy";
    EXPECT_THAT(cluster_->state("faulty"), ContainsRegex("^drain.*:gpuvet: .* on 0000:f"));
    for (const char* node : {"good", "short", "mute"})
      EXPECT_THAT(cluster_->state(node), testing::EndsWith(":none"));
  }

  void names_the_busy_and_the_hung() {
    Child busy = start("--nodes busy --start-timeout 8" + frozen());
    Child hung = start("--nodes frozen --timeout 2" + frozen());
    Child stalled = start("--nodes stalled" + copied(), "--hang-timeout 8");
    Child fine = start("--partition fine --quiet --program " GPUVET_PROGRAM);
    const Outcome waited = busy.wait();
    EXPECT_EQ(waited.exit_code, 3);
    EXPECT_THAT(waited.out, ContainsRegex("busy +missing +busy:"));
    EXPECT_THAT(hung.wait().out, ContainsRegex("frozen +missing +hung:"));
    EXPECT_EQ(stalled.wait().exit_code, 1);
    EXPECT_EQ(saved("stalled").devices.at(0).findings.at(0).code, "hang");
    EXPECT_THAT(cluster_->state("stalled"), testing::EndsWith(":none")) << "draining is opt-in";
    const Outcome passed = fine.wait();
    EXPECT_EQ(passed.exit_code, 0) << passed.out;
    EXPECT_THAT(passed.out, StartsWith("good"));
    EXPECT_EQ(passed.err, "");
    EXPECT_TRUE(jobs_become("theirs\n"));
  }

  // The busy node comes first by name, but must not take the only place.
  void cancels_on_a_signal() {
    ASSERT_TRUE(eventually([&] { return cluster_->state("frozen") == "idle:none"; }));
    Child run = start("--nodes busy,frozen --concurrency 1" + frozen());
    ASSERT_TRUE(eventually([&] { return cluster_->state("frozen") == "allocated:none"; }));
    ::kill(run.id(), SIGINT);
    const Outcome outcome = run.wait();
    EXPECT_EQ(outcome.exit_code, 130);
    EXPECT_THAT(outcome.out, ContainsRegex("busy +missing +interrupted:"));
    EXPECT_THAT(outcome.out, ContainsRegex("frozen +missing +interrupted:"));
    EXPECT_TRUE(jobs_become("theirs\n"));
  }

  Scratch folder_;
  std::optional<Cluster> cluster_;
};

TEST_F(FleetOnSlurm, AccountsForEveryNodeAndLeavesNoJob) {
  EXPECT_EQ(start("--nodes nowhere").wait().exit_code, 2);
  EXPECT_EQ(start("--partition nowhere").wait().exit_code, 2);
  write_script(folder_, "theirs", "exec sleep 600");
  ASSERT_EQ(cluster_->run("sbatch -w busy -o /dev/null " + (folder_ / "theirs")).exit_code, 0);
  ASSERT_TRUE(eventually([&] { return cluster_->state("busy") != "idle:none"; }));
  gathers_reports_and_drains_only_failures();
  names_the_busy_and_the_hung();
  cancels_on_a_signal();
}

TEST_F(FleetOnSlurm, AWaitingJobDoesNotStartOnANodeThatFailed) {
  // This drain comes late, as on a busy controller, and by then a job is waiting.
  write_script(folder_, "theirs", "touch " + folder_ / "started");
  write_script(folder_, "bin/scontrol",
               fmt::format(R"(if [[ $1 == update ]]; then sbatch -w faulty -o /dev/null {}; sleep 5; fi
PATH=${{PATH#*:}} exec scontrol "$@")",
                           folder_ / "theirs"));
  const Outcome outcome = start("--nodes faulty --drain" + copied()).wait();
  EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
  EXPECT_TRUE(eventually([&] { return cluster_->state("faulty").starts_with("drained:gpuvet: "); }));
  EXPECT_TRUE(jobs_become("theirs\n"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "started"));
}

}  // namespace
}  // namespace gpuvet::test
