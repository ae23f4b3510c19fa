// One worker process from its start to its end, under the watchdog.
#pragma once

#include <memory>

#include "model/job.hpp"
#include "os/worker_process.hpp"
#include "supervisor/stop_controller.hpp"
#include "supervisor/watchdog.hpp"

namespace gpuvet {

class WorkerMonitor {
 public:
  explicit WorkerMonitor(const Job& job);

  // Passes on the events that have come, without DeviceFinished and GaveUp, and applies the time limits.
  void poll(const std::function<void(Event)>& handle);

  // A later call can only bring the times forward.
  void stop(const StopRequest& request);
  // For one worker alone, while the run goes on.
  void stop_soon();
  [[nodiscard]] bool is_stopping() const { return stopping_; }

  // Once the process is gone, or has been left.
  [[nodiscard]] bool is_over() const { return over_; }
  [[nodiscard]] const WorkerEnd& end() const { return end_; }
  [[nodiscard]] bool is_gone() const { return !process_ || process_->exit(); }
  [[nodiscard]] os::WorkerProcess* process() const { return over_ ? nullptr : process_.get(); }

 private:
  void read_events(const std::function<void(Event)>& handle);
  void decide(WorkerEnd::Kind kind, std::string reason, std::optional<DriverFailure> failure = {});
  void end_by(Seconds kill_at, Seconds leave_at);

  std::unique_ptr<os::WorkerProcess> process_;
  Watchdog watchdog_;
  Seconds last_look_;
  Seconds kill_at_ = Seconds::max();
  Seconds leave_at_ = Seconds::max();
  bool stopping_ = false;
  bool over_ = false;
  bool decided_ = false;
  WorkerEnd end_;
};

}  // namespace gpuvet
