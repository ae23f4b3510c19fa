#include "supervisor/stop_controller.hpp"

#include "analysis/causes.hpp"

#include <fmt/format.h>

namespace gpuvet {
namespace {

// From the request to stop until the kill, and from there until a process is left.
constexpr Seconds stop_allowance{2};

}  // namespace

void StopController::bring_forward(const StopRequest& request) {
  if (!request_) request_ = request;
  request_->kill_at = std::min(request_->kill_at, request.kill_at);
  request_->leave_at = std::min(request_->leave_at, request.leave_at);
}

void StopController::request_stop() {
  const Seconds now = monotonic_now();
  bring_forward({now + stop_allowance, now + 2 * stop_allowance, std::nullopt});
}

void StopController::wait(std::vector<os::WorkerProcess*> processes, std::optional<Seconds> longest) {
  std::erase(processes, nullptr);
  // The end of the deadline is kept for stopping, killing and writing the report.
  const Seconds margin = deadline_ ? std::min(Seconds(2), *deadline_ / 3) : Seconds(0);
  const Seconds end = deadline_ ? began_ + *deadline_ : Seconds::max();
  const bool near_end = request_ || monotonic_now() + Seconds(0.1) > end - margin;
  os::WorkerProcess::wait_for_any(
      processes, signals_,
      near_end ? Seconds(0.005) : longest.value_or(Seconds(processes.empty() ? 0.005 : 0.05)));

  const Seconds now = monotonic_now();
  while (const std::optional<int> number = signals_.take()) {
    // A second signal means "now".
    const Seconds allowance = signal_ ? Seconds(0) : stop_allowance;
    if (!signal_) signal_ = number;
    bring_forward({now + allowance, now + allowance + stop_allowance,
                   make_finding(cause::interrupted,
                                fmt::format("The run was stopped by {}.", os::signal_name(*number)))});
  }
  if (now >= end - margin) {
    bring_forward({end - 0.75 * margin, end - 0.25 * margin,
                   make_finding(cause::deadline, fmt::format("The deadline of {} cut the run short.",
                                                             format_time(*deadline_)))});
  }
}

}  // namespace gpuvet
