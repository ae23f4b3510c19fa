#include "supervisor/attendant.hpp"

#include <fmt/format.h>

namespace gpuvet {

Attendant::Attendant(Job job, Emit emit) : job_(std::move(job)), emit_(std::move(emit)) {}

void Attendant::stop(Seconds kill_at, Seconds leave_at, const std::optional<Finding>& why) {
  if (!std::exchange(stopping_, true)) why_stopped_ = why;
  if (shift_) shift_->stop(kill_at, leave_at);
}

void Attendant::attend() {
  if (done_) return;
  if (!shift_) {
    if (stopping_) {
      if (why_stopped_) emit_(event::Found{*why_stopped_});
      return finish();
    }
    if (monotonic_now() < next_start_) return;
    ready_ = progressed_ = false;
    shift_.emplace(job_);
  }
  shift_->attend([&](EventBody body) { hear(std::move(body)); });
  if (!shift_->is_over()) return;
  after_shift(*shift_);
  shift_.reset();
}

void Attendant::hear(EventBody body) {
  std::visit(Overloaded{
                 [&](const event::DeviceReady&) {
                   ready_ = ever_ready_ = true;
                   failures_to_open_ = 0;
                 },
                 [&](const event::CheckStarted& start) {
                   running_ = {start.check, monotonic_now()};
                   if (start.pass != job_.start.pass) job_.start = {.pass = start.pass};
                 },
                 [&](const event::CaseStarted& start) {
                   if (running_) running_->current_case = start;
                 },
                 [&](const event::CaseFinished&) {
                   if (running_) running_->current_case.reset();
                 },
                 [&](const event::CheckFinished& end) {
                   running_.reset();
                   progressed_ = true;
                   if (end.complete) job_.start = {.pass = job_.start.pass, .step = job_.start.step + 1};
                 },
                 [](const auto&) {},
             },
             body);
  emit_(std::move(body));
}

void Attendant::after_shift(const Shift& shift) {
  if (const std::optional<int> process = shift.left_behind()) {
    emit_(event::Found{
        make_finding(cause::worker_left,
                     fmt::format("Process {} was killed but had not ended, and was left.", *process))});
  }
  if (shift.end() == Shift::End::finished) return finish();
  if (shift.end() == Shift::End::stopped) {
    if (running_) {
      hear(event::CheckFinished{.check = running_->check,
                                .status = Status::skip,
                                .reason = "cut short: the run ended first",
                                .complete = false,
                                .seconds = monotonic_now() - running_->since});
    }
    const Position& at = job_.start;
    const std::uint64_t next_pass = at.pass + (at.step == job_.plan.steps.size() ? 1 : 0);
    if (why_stopped_ && job_.plan.wants_pass(next_pass, monotonic_now() - job_.began)) {
      emit_(event::Found{*why_stopped_});
    }
    return finish();
  }
  const bool again = ready_ ? after_loss_of_work(shift) : after_failure_to_open(shift);
  // A worker that is stuck may hold the device's memory, so that no other could do better.
  if (!again || shift.left_behind()) finish();
}

bool Attendant::after_failure_to_open(const Shift& shift) {
  const bool hung = shift.end() == Shift::End::hung;
  // A driver may need a moment to recover from the crash or error that ended the last worker.
  if (ever_ready_ && !hung && ++failures_to_open_ < 3) {
    next_start_ = monotonic_now() + Seconds(0.5 * failures_to_open_);
    return true;
  }
  const Cause& why = ever_ready_ ? cause::device_lost : hung ? cause::hang : cause::not_opened;
  const char* what =
      ever_ready_ ? "The device stopped answering during the run" : "The device could not be opened";
  emit_(event::Found{make_finding(why, fmt::format("{}: {}.", what, shift.reason()))});
  return false;
}

bool Attendant::after_loss_of_work(const Shift& shift) {
  if (shift.end() == Shift::End::restart && !running_) return true;
  const bool hung = shift.end() == Shift::End::hung;
  const bool stalled = shift.end() == Shift::End::stalled;
  const Cause& why = hung ? cause::hang : stalled ? cause::build_failed : cause::worker_died;
  const Status status = hung ? Status::hung : Status::error;
  if (!running_) {
    emit_(event::Found{make_finding(why, fmt::format("Between two checks, {}.", shift.reason()))});
    return progressed_ && !hung && !stalled;
  }
  const std::optional<event::CaseStarted> lost_case = running_->current_case;
  if (lost_case) {
    emit_(event::CaseFinished{running_->check, {lost_case->name, status, shift.reason()}});
    if (!stalled && (!hung || lost_case->may_hang)) {
      job_.start.after_case = lost_case->name;
      running_.reset();
      return true;
    }
  }
  close_check(status, shift.reason(), make_finding(why, shift.reason()));
  return !hung && !stalled;
}

void Attendant::close_check(Status status, const std::string& reason, std::optional<Finding> finding) {
  hear(event::CheckFinished{.check = running_->check,
                            .status = status,
                            .reason = reason,
                            .finding = std::move(finding),
                            .seconds = monotonic_now() - running_->since});
}

void Attendant::finish() {
  emit_(event::DeviceFinished{});
  done_ = true;
}

}  // namespace gpuvet
