// Sees a set of devices through a plan, with as many workers as that takes. It follows their events, says
// what each one's end means, and knows where the next begins. The program and the library both use it; in the
// library a worker is a call in the caller's own process.
#pragma once

#include "analysis/cause.hpp"
#include "model/job.hpp"
#include "model/progress.hpp"

namespace gpuvet {

class PlanTracker {
 public:
  enum class Workers { processes, calls };

  PlanTracker(const std::vector<DeviceInfo>& devices, PlanRun run, Workers workers, DeviceSink sink);

  // Call it before each worker.
  const PlanRun& begin_worker();
  // An event that names no device is about them all.
  void handle(std::optional<std::uint32_t> device, EventBody body);
  // Returns how long to wait before another worker, or nothing if none is to follow.
  std::optional<Seconds> after_worker(const WorkerEnd& end);

  // Its worker must be stopped then. That is not left to the worker, whose check may not answer.
  [[nodiscard]] bool has_hot_card() const;
  [[nodiscard]] bool has_begun() const { return !progress_.check.empty(); }
  [[nodiscard]] bool has_hung() const { return has_hung_; }
  // A device that hung, overheated or did not open is to be left in peace.
  [[nodiscard]] bool ended_early() const { return has_hung_ || gave_up_; }

  [[nodiscard]] std::vector<DeviceInfo> devices() const;
  void leave_out(std::uint32_t device);

 private:
  struct Card {
    DeviceInfo info;
    CardProperties properties;
    std::optional<Finding> too_hot;
  };

  void follow_plan(EventBody& body);
  void follow_sensors(Card& card, const EventBody& body) const;
  void report(const Finding& finding) const;
  void report_unconfirmed_work(const WorkerEnd& end);
  // Each returns whether another worker should follow.
  bool after_stop(const WorkerEnd& end) const;
  bool after_failure_to_open(const WorkerEnd& end);
  bool after_loss_of_work(const WorkerEnd& end);
  bool after_loss_of_case(const WorkerEnd& end, const event::CaseStarted& lost);
  bool leave_out_hot_cards();
  // Ends the running check's account of this worker. Only a complete one moves on to the next check.
  void end_check(Status status, const std::string& reason, std::optional<Finding> finding, bool complete);

  std::vector<Card> cards_;
  bool tests_links_;  // so that a worker's trouble is no one card's
  PlanRun run_;       // its `start` follows the workers' progress
  Workers workers_;
  DeviceSink sink_;
  DeviceProgress progress_;
  // For the first bad case of the running check, which the worker may not live to report.
  std::optional<Finding> case_finding_;
  std::optional<event::CheckFinished> suspended_;
  bool ready_ = false;
  bool ever_ready_ = false;
  bool finished_a_check_ = false;
  int failures_to_open_ = 0;
  int hangs_in_a_row_ = 0;
  bool has_hung_ = false;
  bool gave_up_ = false;
};

}  // namespace gpuvet
