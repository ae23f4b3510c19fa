// What ends a run early: a signal, the deadline, or a fault under --stop-on-error.
#pragma once

#include "model/finding.hpp"
#include "os/worker_process.hpp"

namespace gpuvet {

// Times are by monotonic_now().
struct StopRequest {
  Seconds kill_at;
  Seconds leave_at;
  std::optional<Finding> why;
};

class StopController {
 public:
  StopController(Seconds began, std::optional<Seconds> deadline) : began_(began), deadline_(deadline) {}

  // Sleeps until one of the workers needs attention, or for a moment: `longest` at most.
  void wait(std::vector<os::WorkerProcess*> processes, std::optional<Seconds> longest = std::nullopt);

  // Ends the run with no finding of its own.
  void request_stop();

  // Nothing while the run may go on.
  [[nodiscard]] const std::optional<StopRequest>& request() const { return request_; }
  [[nodiscard]] std::optional<int> signal() const { return signal_; }

 private:
  void bring_forward(const StopRequest& request);

  os::Signals signals_;
  Seconds began_;
  std::optional<Seconds> deadline_;
  std::optional<StopRequest> request_;
  std::optional<int> signal_;
};

}  // namespace gpuvet
