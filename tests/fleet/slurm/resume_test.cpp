// gpuvet fleet run --resume: which passes are enough, and what becomes of nodes in a real Slurm.
#include "fleet/slurm/resume.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "analysis/causes.hpp"
#include "analysis/policy.hpp"
#include "checks/catalog.hpp"
#include "fleet/slurm/cluster.hpp"
#include "fleet/slurm/drain_reason.hpp"

namespace gpuvet::test {
namespace {

Report passed_march() {
  Report report{.verdict = Verdict::pass, .seconds = Seconds(601)};
  report.plan.level = Level::standard;
  report.plan.memory.bytes = 100 * mib;
  DeviceReport& card = report.devices.emplace_back(DeviceReport{.verdict = Verdict::pass});
  card.info.kind = DeviceKind::gpu;
  card.memory.tested_bytes = 100 * mib;
  card.checks.push_back(
      {.name = "memory.march", .traits = {.subject = Subject::memory}, .status = Status::pass, .passes = 3});
  return report;
}

bool is_resumed(const std::string& reason, const Report& report, std::uint64_t gpus = 1) {
  return !fleet::why_not_to_resume({.reason = reason, .gpus = gpus}, report);
}

TEST(Resume, TakesATestAsStrongAsTheOneThatFailed) {
  Report failed = passed_march();
  failed.plan.duration = Seconds(600);
  DeviceReport& card = failed.devices[0];
  failed.verdict = card.verdict = Verdict::fail;
  card.findings.push_back(make_finding(cause::hang, "It hung. " + std::string(150, 'x') + "."));
  card.checks[0].status = Status::hung;
  card.checks[0].first_bad_pass = 2;
  const std::string reason = fleet::drain_reason(failed).value();
  EXPECT_LT(reason.size(), 256);
  EXPECT_TRUE(is_resumed(reason, passed_march()));

  const std::vector<std::function<void(Report&)>> weakenings{
      [](Report& report) { report.plan.level = Level::quick; },
      [](Report& report) { report.seconds = Seconds(599); },
      [](Report& report) { report.devices[0].memory.tested_bytes = 89 * mib; },
      [](Report& report) { report.devices[0].checks[0].name = "api.fill"; },
      [](Report& report) { report.devices[0].checks[0].status = Status::skip; }};
  for (const auto& weaken : weakenings) {
    Report weaker = passed_march();
    weaken(weaker);
    EXPECT_FALSE(is_resumed(reason, weaker)) << &weaken - weakenings.data();
    EXPECT_FALSE(is_resumed(reason + " : Not responding", weaker));
    EXPECT_FALSE(is_resumed(fleet::with_earlier_tests("gpuvet: slow. Test: seconds=1.", reason), weaker));
    EXPECT_TRUE(is_resumed("gpuvet: hang on 0000:f1:00.0", weaker));
  }
}

TEST(Resume, TakesARealPassOfEveryCard) {
  const std::string reason = "gpuvet: worn-out";
  EXPECT_TRUE(is_resumed(reason, passed_march()));
  EXPECT_FALSE(is_resumed(reason, passed_march(), 2));
  const std::vector<std::function<void(Report&)>> flaws{
      [](Report& report) { report.verdict = Verdict::inconclusive; },
      [](Report& report) { report.plan.injection = Injection::hang; },
      [](Report& report) { report.plan.records_only = true; },
      [](Report& report) { report.devices[0].info.kind = DeviceKind::cpu; }};
  for (const auto& spoil : flaws) {
    Report report = passed_march();
    spoil(report);
    EXPECT_FALSE(is_resumed(reason, report)) << &spoil - flaws.data();
  }
}

// The same node, on which each of these cards has failed for that cause.
Report failing(Report report, const std::vector<Cause>& causes) {
  report.verdict = Verdict::fail;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    report.devices.at(index).verdict = Verdict::fail;
    report.devices[index].findings.push_back(make_finding(causes[index], "It failed."));
    apply_policy(report.plan.policy, report.devices[index].findings);
  }
  return report;
}

// Also after a failure of another kind has taken the reason's place.
void expect_only_the_same_test_to_resume(const Report& failed, const Report& same, const Report& weaker) {
  const std::string reason = fleet::drain_reason(failed).value();
  for (const std::string& text : {reason, fleet::with_earlier_tests("gpuvet: row-remap-pending.", reason)}) {
    EXPECT_TRUE(is_resumed(text, same)) << text;
    EXPECT_FALSE(is_resumed(text, weaker)) << text;
  }
}

TEST(Resume, AsksForTheTestOfEveryCardThatFailed) {
  Report sound = passed_march();
  sound.devices.push_back(sound.devices[0]);
  Report failed = failing(sound, {cause::remap_pending, cause::wrong_data});
  failed.devices[1].checks[0].status = Status::fail;
  failed.devices[1].checks[0].first_bad_pass = 2;
  failed.findings.push_back(make_finding(cause::missing_device, "One is gone."));
  Report weaker = sound;
  for (DeviceReport& card : weaker.devices) card.checks[0].passes = 2;
  expect_only_the_same_test_to_resume(failed, sound, weaker);

  failed.plan.expected_devices = 3;
  Report whole = sound;
  whole.devices.push_back(sound.devices[0]);
  expect_only_the_same_test_to_resume(failed, whole, sound);
}

TEST(Resume, AsksForTheSameWaitAndTheSameLoad) {
  const auto with_time = [](const char* check, const char* parameter, double seconds) {
    Report report = passed_march();
    report.plan.steps.push_back({.check = check, .settings = {{parameter, Seconds(seconds)}}});
    report.devices[0].checks[0] = {
        .name = check, .traits = traits_of(check), .status = Status::pass, .passes = 1};
    report.devices[0].checks[0].first_start = Seconds(0);
    return report;
  };
  Report faded = failing(with_time("memory.fade", "wait", 2.5), {cause::retention});
  faded.devices[0].checks[0].status = Status::fail;
  expect_only_the_same_test_to_resume(faded, with_time("memory.fade", "wait", 3),
                                      with_time("memory.fade", "wait", 2));

  const Report burn = with_time("burn.power", "time", 300);
  expect_only_the_same_test_to_resume(failing(burn, {cause::remap_pending}), burn, passed_march());
}

Report passed_fill(const std::vector<std::string>& cases, const std::vector<std::string>& skipped = {}) {
  Report report = passed_march();
  report.plan.steps.push_back({.check = "api.fill", .cases = cases, .skipped_cases = skipped});
  report.devices[0].checks[0] = {.name = "api.fill", .status = Status::pass, .passes = 1};
  return report;
}

TEST(Resume, IsNotEarnedByOtherCasesOrBySkippingMore) {
  for (const Report& same : {passed_fill({}), passed_fill({"pattern.1", "pattern.4"}),
                             passed_fill({}, {"pattern.1", "pattern.2*"})}) {
    Report failed = failing(same, {cause::wrong_data});
    failed.devices[0].checks[0].status = Status::fail;
    expect_only_the_same_test_to_resume(failed, same, passed_fill({"pattern.4"}));
    expect_only_the_same_test_to_resume(failed, same, passed_fill({}, {"pattern.1", "pattern.4"}));
  }
}

TEST(Resume, IsNotEarnedByDroppingTheSitesDemands) {
  Report warned = passed_march();
  warned.devices[0].findings = {{.code = "narrow-link"}, {.code = "earlier-errors"}};
  EXPECT_FALSE(is_resumed("gpuvet: narrow-link on 0000:f1:00.0, action reseat: x8.", warned));
  EXPECT_TRUE(is_resumed("gpuvet: earlier-errors on 0000:f1:00.0, action reset: 2.", warned));

  Report demanding = passed_march();
  demanding.plan.policy.fail_on = {"earlier-errors"};
  Report ignoring = warned;
  ignoring.devices[0].findings[1].policy = PolicyChange{.option = PolicyOption::ignore};
  expect_only_the_same_test_to_resume(failing(demanding, {cause::earlier_errors}), ignoring, warned);

  demanding.plan.min_bytes_per_second = 2.5e12;
  Report modest = passed_march();
  modest.plan.min_bytes_per_second = 2.4e12;
  expect_only_the_same_test_to_resume(failing(demanding, {cause::below_floor}), demanding, modest);
}

class ResumeOnSlurm : public testing::Test {
 protected:
  static constexpr const char* ours = "gpuvet: hang on 0000:f1:00.0";

  void start_cluster(const Words& nodes) {
    write_script(folder_, "task-prolog", R"(case $SLURMD_NODENAME in
  faulty) echo "export FAULT_LAYER=gpu;stuck:device=1" ;;
  short) echo "unset POCL_DEVICES" ;;
esac)");
    write_script(folder_, "epilog",
                 fmt::format("[[ $SLURMD_NODENAME == claimed ]] || exit 0\nsleep 1\nSLURM_CONF={} "
                             "/usr/bin/scontrol update NodeName=claimed State=DRAIN Reason=firmware",
                             folder_ / "slurm.conf"));
    write_script(folder_, "prolog",
                 fmt::format(R"(case $SLURMD_NODENAME in
  refused) exit 1 ;;
  crashed) SLURM_CONF={} /usr/bin/scontrol update NodeName=crashed State=DOWN Reason=silent ;;
esac)",
                             folder_ / "slurm.conf"));
    write_script(folder_, "freeze", "echo 'gpuvet: started on the node' >&2; exec sleep 600");
    write_script(folder_, "theirs", "touch " + folder_ / "ran-on-$SLURMD_NODENAME");
    cluster_.emplace(folder_, nodes,
                     fmt::format("TaskProlog={0}/task-prolog\nProlog={0}/prolog\nEpilog={0}/epilog\n",
                                 folder_.path().string()));
  }

  // A user's job then waits for the node.
  void drain(const std::string& node, const std::string& reason) const {
    ASSERT_EQ(Child({"scontrol", "update", "NodeName=" + node, "State=DRAIN", "Reason=" + reason},
                    cluster_->environment())
                  .wait()
                  .exit_code,
              0);
    ASSERT_EQ(
        cluster_->run(fmt::format("sbatch -w {} -t 1 -o /dev/null {}", node, folder_ / "theirs")).exit_code,
        0);
  }

  [[nodiscard]] Child resume(const std::string& options, const std::string& program = GPUVET_PROGRAM) const {
    Environment environment = with_faults("gpu", 2);
    environment["SLURM_CONF"] = folder_ / "slurm.conf";
    return Child(
        gpuvet_command(fmt::format("fleet run --resume --output {} --program {} {} -- --only memory.march "
                                   "--memory 4M --hang-timeout 100",
                                   folder_ / "reports", program, options)),
        environment);
  }

  [[nodiscard]] bool has_run_job(const std::string& node) const {
    return std::filesystem::exists(folder_ / ("ran-on-" + node));
  }
  [[nodiscard]] bool has_reservation() const {
    return cluster_->run("scontrol show reservations").out.find("gpuvet") != std::string::npos;
  }

  Scratch folder_;
  std::optional<Cluster> cluster_;
};

TEST_F(ResumeOnSlurm, ResumesOnlyWhatGpuvetDrainedAndPassed) {
  if (const std::optional<std::string> reason = isolate_for_cluster()) GTEST_SKIP() << *reason;
  start_cluster({"mended", "faulty", "short", "claimed", "refused", "crashed", "foreign", "working"});
  // As after it was switched off for the repair.
  ASSERT_EQ(cluster_->run("scontrol update NodeName=mended State=DOWN Reason=off").exit_code, 0);
  for (const char* node : {"mended", "short", "claimed", "refused", "crashed"}) drain(node, ours);
  drain("faulty", "gpuvet: hang. Test: level=thorough.");
  drain("foreign", "bad fan");

  const Outcome outcome = resume("--partition all").wait();
  EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
  EXPECT_FALSE(has_reservation());
  EXPECT_TRUE(eventually([&] { return has_run_job("mended"); })) << outcome.out;
  EXPECT_THAT(cluster_->state("faulty"),
              testing::ContainsRegex("^drained:gpuvet: stuck-cell.*level=thorough"));
  EXPECT_EQ(cluster_->state("short"), std::string("drained:") + ours);
  EXPECT_EQ(cluster_->state("claimed"), "drained:firmware");
  EXPECT_THAT(cluster_->state("refused"), testing::StartsWith("drained:"));
  EXPECT_THAT(cluster_->state("crashed"), testing::ContainsRegex("^drained.*gpuvet: hang"));
  EXPECT_EQ(cluster_->state("foreign"), "drained:bad fan");
  for (const char* node : {"faulty", "short", "claimed", "refused", "crashed", "foreign"})
    EXPECT_FALSE(has_run_job(node)) << node;
  EXPECT_FALSE(std::filesystem::exists(folder_ / "reports/working.json"));
}

TEST_F(ResumeOnSlurm, LetsNoJobInWhereverItIsStopped) {
  if (const std::optional<std::string> reason = isolate_for_cluster()) GTEST_SKIP() << *reason;
  start_cluster({"n1"});
  drain("n1", ours);
  for (const int signal : {SIGINT, SIGKILL}) {
    Child run = resume("--nodes n1", folder_ / "freeze");
    ASSERT_TRUE(eventually([&] { return cluster_->state("n1").starts_with("draining"); }));
    ::kill(run.id(), signal);
    EXPECT_NE(run.wait().exit_code, 0);
    ASSERT_TRUE(eventually([&] { return cluster_->state("n1").starts_with("drained"); }));
    EXPECT_THAT(cluster_->state("n1"), testing::EndsWith(ours));
  }
  // So a run leaves the node if it is killed before its job starts.
  ASSERT_EQ(cluster_->run("scontrol update NodeName=n1 State=IDLE").exit_code, 0);
  EXPECT_NE(cluster_->run("srun -w n1 -t 1 --immediate=2 true").exit_code, 0);
  EXPECT_FALSE(has_run_job("n1"));

  const Outcome outcome = resume("--nodes n1").wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  EXPECT_TRUE(eventually([&] { return has_run_job("n1"); }));
  EXPECT_FALSE(has_reservation());
}

}  // namespace
}  // namespace gpuvet::test
