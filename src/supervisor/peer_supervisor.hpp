// Sees the links between one driver's cards through the plan's peer steps.
#pragma once

#include "model/report.hpp"
#include "supervisor/worker_monitor.hpp"

namespace gpuvet {

class PeerSupervisor {
 public:
  // `report` is the run's so far. From it the cards are seen to begin and to finish.
  PeerSupervisor(Job job, const Report& report, Emit emit);

  void poll();

  // `why` is reported if the stop leaves work undone.
  void stop(Seconds kill_at, Seconds leave_at, const std::optional<Finding>& why);

  [[nodiscard]] bool is_done() const { return done_; }
  [[nodiscard]] os::WorkerProcess* process() const { return worker_ ? worker_->process() : nullptr; }

 private:
  [[nodiscard]] std::vector<const DeviceReport*> cards() const;
  void begin_copies();
  void after_worker(const WorkerMonitor& worker);

  Job job_;
  const Report& report_;
  Emit emit_;
  std::optional<WorkerMonitor> worker_;
  bool copying_ = false;
  bool stopping_ = false;
  std::optional<Finding> why_stopped_;
  bool done_ = false;
};

}  // namespace gpuvet
