#include "api/run_recorder.hpp"

#include "analysis/causes.hpp"
#include "analysis/fold.hpp"
#include "engine/run_rules.hpp"

namespace gpuvet {

void RunRecorder::handle(EventBody body) {
  if (std::holds_alternative<event::Working>(body)) return;
  const bool is_edge =
      std::holds_alternative<event::CheckStarted>(body) || std::holds_alternative<event::CheckFinished>(body);
  {
    const std::lock_guard lock(mutex_);
    tracker_ ? tracker_->handle(std::nullopt, std::move(body)) : record(std::move(body));
  }
  if (is_edge) show();
}

void RunRecorder::record(EventBody body) {
  Event event{.time = monotonic_now() - began_, .body = std::move(body)};
  if (!report_.devices.empty()) event.device = report_.devices.front().info.index;
  fold(report_, event);
  faulty_ = faulty_ || shows_fault(event.body);
}

PlanTracker& RunRecorder::track(const DeviceInfo& device, Plan plan) {
  return tracker_.emplace(std::vector{device}, PlanRun{std::move(plan), {}, began_},
                          PlanTracker::Workers::calls,
                          [this](std::optional<std::uint32_t>, EventBody body) { record(std::move(body)); });
}

// The engine would take the caller's exception for the device's doing, so it waits here for the end.
void RunRecorder::show() {
  if (!on_progress_ || thrown_) return;
  std::unique_lock lock(mutex_);
  if (report_.devices.empty() || report_.devices[0].progress.check.empty()) return;
  const DeviceReport& device = report_.devices[0];
  const library::Progress now{device.progress.check, device.progress.pass,
                              device.progress.share_of_pass(report_.plan), device.wrong_words()};
  lock.unlock();
  try {
    on_progress_(now);
  } catch (...) {
    thrown_ = std::current_exception();
  }
  shown_ = monotonic_now();
}

bool RunRecorder::is_cancelled() {
  cancelled_ = cancelled_ || thrown_ || (cancel_ != nullptr && *cancel_);
  return cancelled_;
}

bool RunRecorder::should_stop() {
  if (monotonic_now() - shown_ >= Seconds(0.05)) show();
  if (is_cancelled()) return true;
  const std::lock_guard lock(mutex_);
  return (tracker_ && tracker_->has_hot_card()) || (faulty_ && report_.plan.stop_on_error);
}

bool RunRecorder::saw_hang() const {
  const std::lock_guard lock(mutex_);
  return tracker_ && tracker_->has_hung();
}

Report RunRecorder::close() {
  if (thrown_) std::rethrow_exception(thrown_);
  if (is_cancelled()) handle(event::Found{make_finding(cause::interrupted, "The caller cancelled the run.")});
  handle(event::DeviceFinished{});
  fold(report_, {.time = monotonic_now() - began_, .body = event::RunFinished{}});
  return std::move(report_);
}

}  // namespace gpuvet
