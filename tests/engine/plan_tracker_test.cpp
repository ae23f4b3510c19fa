#include "engine/plan_tracker.hpp"

#include <gmock/gmock.h>

#include "analysis/causes.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {
namespace {

using Codes = std::vector<std::string>;
using Kind = WorkerEnd::Kind;

// A run of memory.march and memory.copy, whose workers the test plays.
struct Tracked {
  explicit Tracked(std::uint32_t devices = 1, PlanTracker::Workers workers = PlanTracker::Workers::processes)
      : run(devices),
        tracker(transformed(run.report.devices, &DeviceReport::info), {guarded(run.report.plan)}, workers,
                [this](std::optional<std::uint32_t> device, EventBody body) {
                  run.tell(std::move(body), device);
                }) {}

  static Plan guarded(Plan plan) {
    plan.max_celsius = 85;
    return plan;
  }

  // Returns the step at which it begins.
  std::uint64_t start_worker() {
    const PlanRun& next = tracker.begin_worker();
    const std::uint64_t step = next.start.step;
    tracker.handle(std::nullopt, event::DeviceReady{});
    tracker.handle(std::nullopt, event::CheckStarted{next.plan.steps.at(step).check});
    return step;
  }

  bool goes_on_after(Kind kind) { return tracker.after_worker({kind, "for a reason"}).has_value(); }

  Codes codes(std::size_t device = 0) {
    return transformed(SampleRun(run).finish().devices.at(device).findings, &Finding::code);
  }

  SampleRun run;
  PlanTracker tracker;
};

TEST(PlanTracker, AfterACrashTheNextWorkerBeginsAtTheNextCheck) {
  for (const std::uint32_t devices : {1, 3}) {
    Tracked tracked(devices);
    EXPECT_EQ(tracked.start_worker(), 0);
    EXPECT_TRUE(tracked.goes_on_after(Kind::died));
    EXPECT_EQ(tracked.start_worker(), 1);
    EXPECT_EQ(tracked.codes(devices - 1), Codes{"worker-died"});
    EXPECT_FALSE(tracked.tracker.ended_early());
  }
}

TEST(PlanTracker, SilenceFailsALoneCardAndNoneOfSeveral) {
  for (const auto& [devices, code] : {std::pair{1, "hang"}, {2, "worker-died"}}) {
    Tracked tracked(devices);
    tracked.start_worker();
    EXPECT_FALSE(tracked.goes_on_after(Kind::hung));
    EXPECT_EQ(tracked.codes(), Codes{code});
    EXPECT_TRUE(tracked.tracker.ended_early());
  }
}

TEST(PlanTracker, OnlyFreshProcessesCanCallALoneCardLost) {
  using enum PlanTracker::Workers;
  for (const auto& [devices, workers, tries, code] : {std::tuple{1, processes, 3, "device-lost"},
                                                      {1, calls, 1, "driver-error"},
                                                      {2, processes, 3, "device-not-opened"}}) {
    Tracked tracked(devices, workers);
    tracked.start_worker();
    int tried = 0;
    for (; tracked.goes_on_after(Kind::died); ++tried) tracked.tracker.begin_worker();
    EXPECT_EQ(tried, tries);
    EXPECT_THAT(tracked.codes(), testing::UnorderedElementsAre("worker-died", code));
  }
}

TEST(PlanTracker, AHotCardIsLeftOutAndTheOthersRepeatTheCheck) {
  Tracked tracked(3);
  tracked.start_worker();
  tracked.tracker.handle(1, event::Sampled{{.celsius = 84}});
  EXPECT_FALSE(tracked.tracker.has_hot_card());
  tracked.tracker.handle(1, event::Sampled{{.celsius = 85}});
  EXPECT_TRUE(tracked.tracker.has_hot_card());
  tracked.tracker.handle(
      std::nullopt, event::CheckFinished{.check = "memory.march", .status = Status::skip, .complete = false});
  EXPECT_TRUE(tracked.goes_on_after(Kind::stopped));
  EXPECT_THAT(transformed(tracked.tracker.devices(), &DeviceInfo::index), testing::ElementsAre(0, 2));
  EXPECT_EQ(tracked.start_worker(), 0);
  EXPECT_EQ(tracked.codes(1), Codes{"max-temp-reached"});
}

TEST(PlanTracker, AStopCostsNothingOnceTheWorkIsDone) {
  for (const bool is_done : {false, true}) {
    Tracked tracked;
    tracked.start_worker();
    tracked.tracker.handle(std::nullopt, event::CheckFinished{.check = "memory.march"});
    if (is_done) tracked.tracker.handle(std::nullopt, event::CheckFinished{.check = "memory.copy"});
    EXPECT_FALSE(
        tracked.tracker.after_worker({Kind::stopped, "", make_finding(cause::deadline, "Too late.")}));
    EXPECT_EQ(tracked.codes(), is_done ? Codes{} : Codes{"deadline"});
  }
}

}  // namespace
}  // namespace gpuvet::test
