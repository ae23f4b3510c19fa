#include "supervisor/curfew.hpp"

#include <fmt/format.h>

namespace gpuvet {
namespace {

// From the request to stop until the kill, and from there until a process is left.
constexpr Seconds stop_allowance{2};

}  // namespace

void Curfew::give(const Order& order) {
  if (!order_) order_ = order;
  order_->kill_at = std::min(order_->kill_at, order.kill_at);
  order_->leave_at = std::min(order_->leave_at, order.leave_at);
}

void Curfew::call() {
  const Seconds now = monotonic_now();
  give({now + stop_allowance, now + 2 * stop_allowance, std::nullopt});
}

void Curfew::wait(std::vector<Process*> processes) {
  std::erase(processes, nullptr);
  // The end of the deadline is kept for stopping, killing and writing the report.
  const Seconds margin = deadline_ ? std::min(Seconds(2), *deadline_ / 3) : Seconds(0);
  const Seconds end = deadline_ ? began_ + *deadline_ : Seconds::max();
  const bool near_end = order_ || monotonic_now() + Seconds(0.1) > end - margin;
  Process::wait_for_any(processes, signals_, Seconds(near_end || processes.empty() ? 0.005 : 0.05));

  const Seconds now = monotonic_now();
  while (const std::optional<int> number = signals_.take()) {
    // A second signal means "now".
    const Seconds allowance = signal_ ? Seconds(0) : stop_allowance;
    if (!signal_) signal_ = number;
    give({now + allowance, now + allowance + stop_allowance,
          make_finding(cause::interrupted, fmt::format("The run was stopped by {}.", signal_name(*number)))});
  }
  if (now >= end - margin) {
    give({end - 0.75 * margin, end - 0.25 * margin,
          make_finding(cause::deadline,
                       fmt::format("The deadline of {} cut the run short.", format_time(*deadline_)))});
  }
}

}  // namespace gpuvet
