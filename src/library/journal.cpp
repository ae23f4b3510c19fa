#include "library/journal.hpp"

#include "engine/framing.hpp"
#include "output/progress.hpp"

namespace gpuvet {

void Journal::hear(EventBody body) {
  if (std::holds_alternative<event::Working>(body)) return;
  const bool is_edge =
      std::holds_alternative<event::CheckStarted>(body) || std::holds_alternative<event::CheckFinished>(body);
  {
    const std::lock_guard lock(mutex_);
    Event event{.time = monotonic_now() - began_, .body = std::move(body)};
    if (!report_.devices.empty()) event.device = report_.devices.front().info.index;
    fold(report_, event);
    follow(event.body);
  }
  if (is_edge) show();
}

void Journal::follow(const EventBody& body) {
  const auto reach = [&](double fraction) {
    progress_.fraction =
        std::max(progress_.fraction, output::share_of_pass(report_.plan, progress_.check, fraction));
  };
  std::visit(
      Overloaded{
          [&](const event::CheckStarted& start) {
            if (start.pass != progress_.pass) progress_.fraction = 0;
            progress_.check = start.check;
            progress_.pass = start.pass;
            running_ = true;
            reach(0);
          },
          [&](const event::Progress& step) { reach(step.fraction); },
          [&](const event::FaultsFound&) { progress_.errors = output::errors_of(report_.devices.at(0)); },
          [&](const event::CheckFinished& end) {
            if (running_ && end.complete) reach(1);
            running_ = false;
            hung_ = hung_ || end.status == Status::hung;
          },
          [&](const event::Sampled& sampled) {
            if (too_hot_) return;
            too_hot_ = overheating(report_.plan, sampled.sample, running_ ? progress_.check : "");
          },
          [](const auto&) {},
      },
      body);
  faulty_ = faulty_ || shows_fault(body);
}

// The engine would take the caller's exception for the device's doing, so it waits here for the end.
void Journal::show() {
  if (!on_progress_ || thrown_) return;
  const library::Progress progress = latest();
  if (progress.check.empty()) return;
  try {
    on_progress_(progress);
  } catch (...) {
    thrown_ = std::current_exception();
  }
  shown_ = monotonic_now();
}

bool Journal::is_cancelled() {
  cancelled_ = cancelled_ || thrown_ || (cancel_ != nullptr && *cancel_);
  return cancelled_;
}

bool Journal::should_stop() {
  if (monotonic_now() - shown_ >= Seconds(0.05)) show();
  if (is_cancelled()) return true;
  const std::lock_guard lock(mutex_);
  return too_hot_ || (faulty_ && report_.plan.stop_on_error);
}

bool Journal::saw_hang() const {
  const std::lock_guard lock(mutex_);
  return hung_;
}

std::optional<std::string> Journal::running() const {
  const std::lock_guard lock(mutex_);
  return running_ ? std::optional(progress_.check) : std::nullopt;
}

library::Progress Journal::latest() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

Report Journal::close() {
  if (thrown_) std::rethrow_exception(thrown_);
  if (too_hot_) hear(event::Found{*too_hot_});
  if (is_cancelled()) hear(event::Found{make_finding(cause::interrupted, "The caller cancelled the run.")});
  hear(event::DeviceFinished{});
  fold(report_, {.time = monotonic_now() - began_, .body = event::RunFinished{}});
  return std::move(report_);
}

}  // namespace gpuvet
