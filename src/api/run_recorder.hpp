// Folds the events of one in-process run, tells the caller of its progress, and knows when it is to stop.
#pragma once

#include <mutex>

#include "engine/plan_tracker.hpp"
#include "gpuvet/gpuvet.hpp"
#include "model/report.hpp"

namespace gpuvet {

// The sensors' thread may call handle() with its own events. All else is for the thread of the run.
class RunRecorder {
 public:
  RunRecorder(library::OnProgress on_progress, const std::atomic<bool>* cancel)
      : on_progress_(std::move(on_progress)), cancel_(cancel) {}

  // Events after DeviceFound are that device's.
  void handle(EventBody body);
  // From now on they pass through the tracker that this returns. Use it only while no sensors are read.
  PlanTracker& track(const DeviceInfo& device, Plan plan);

  // Also shows the progress: the checks ask this often, and at points where a pause does no harm.
  bool should_stop();
  [[nodiscard]] bool saw_hang() const;

  // Gives the verdict, or throws what the callback threw.
  Report close();

 private:
  void record(EventBody body);
  void show();
  [[nodiscard]] bool is_cancelled();

  library::OnProgress on_progress_;
  const std::atomic<bool>* cancel_;
  Seconds began_ = monotonic_now();
  Seconds shown_{0};
  std::exception_ptr thrown_;
  bool cancelled_ = false;  // kept, since the caller may clear its flag again

  mutable std::mutex mutex_;  // for what follows; never held during the callback
  Report report_;
  std::optional<PlanTracker> tracker_;
  bool faulty_ = false;
};

}  // namespace gpuvet
