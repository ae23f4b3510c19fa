#include "supervisor/device_supervisor.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "checks/catalog.hpp"
#include "engine/run_rules.hpp"

namespace gpuvet {

DeviceSupervisor::DeviceSupervisor(Job job, Emit emit) : job_(std::move(job)), emit_(std::move(emit)) {}

void DeviceSupervisor::stop(Seconds kill_at, Seconds leave_at, const std::optional<Finding>& why) {
  if (!std::exchange(stopping_, true)) why_stopped_ = why;
  if (worker_) worker_->stop(kill_at, leave_at);
}

void DeviceSupervisor::poll() {
  if (done_) return;
  if (!worker_) {
    if (stopping_) {
      if (why_stopped_) emit_(event::Found{*why_stopped_});
      return finish();
    }
    if (monotonic_now() < next_start_) return;
    ready_ = finished_a_check_ = false;
    progress_.activity = Activity::device;
    worker_.emplace(job_);
  }
  worker_->poll([&](EventBody body) { handle(std::move(body)); });
  if (!worker_->is_over()) return;
  after_worker(*worker_);
  worker_.reset();
}

void DeviceSupervisor::handle(EventBody body) {
  std::visit(Overloaded{
                 [&](const event::DeviceReady&) {
                   ready_ = ever_ready_ = true;
                   failures_to_open_ = 0;
                 },
                 [&](const event::CheckStarted& start) {
                   case_finding_.reset();
                   if (start.pass != job_.start.pass)
                     job_.start = {.pass = start.pass, .step = job_.plan.opening_steps};
                 },
                 [&](const event::CaseFinished& end) {
                   const CaseResult& result = end.result;
                   hangs_in_a_row_ = result.status == Status::hung ? hangs_in_a_row_ + 1 : 0;

                   const std::optional<Cause>& why = check_named(end.check).case_cause;
                   if (why && result.status >= Status::fail && !case_finding_) {
                     case_finding_ = make_finding(*why, result.name + ": " + result.reason.value_or(""));
                   }
                 },
                 [&](event::CheckFinished& end) {
                   // A worker that resumed a check knows nothing of the cases that were lost before it.
                   if (suspended_ && suspended_->status > end.status) {
                     end.status = suspended_->status;
                     end.reason = suspended_->reason;
                   }
                   suspended_ = end.complete ? std::nullopt : std::optional(end);

                   finished_a_check_ = true;
                   if (!end.complete) return;
                   job_.start = {.pass = job_.start.pass, .step = job_.start.step + 1};
                   hangs_in_a_row_ = 0;
                 },
                 [&](const event::SensorsFound& found) { card_ = found.properties; },
                 [&](const event::Sampled& sampled) { guard_temperature(sampled.sample); },
                 [&](const event::Injected&) { job_.plan.injection.reset(); },
                 [](const auto&) {},
             },
             body);
  progress_.follow(body, monotonic_now());
  emit_(std::move(body));
}

// Here rather than in the worker, so that the load ends even if a check does not answer.
void DeviceSupervisor::guard_temperature(const Sample& sample) {
  const std::optional<Finding> why = overheating(job_.plan, sample, card_, progress_);
  if (!why || stopping_) return;
  const Seconds kill_at = monotonic_now() + Seconds(2);
  stop(kill_at, kill_at + Seconds(5), why);
}

void DeviceSupervisor::after_worker(const WorkerMonitor& worker) {
  if (const std::optional<int> process = worker.left_behind()) {
    emit_(event::Found{
        make_finding(cause::worker_left,
                     fmt::format("Process {} was killed but had not ended, and was left.", *process))});
  }
  if (worker.end() == WorkerMonitor::End::finished) return finish();
  if (worker.end() == WorkerMonitor::End::killed) {
    report_unconfirmed_work();
    return finish();
  }
  if (worker.end() == WorkerMonitor::End::stopped) {
    const Position& at = job_.start;
    const std::uint64_t next_pass = at.pass + (at.step == job_.plan.steps.size() ? 1 : 0);
    if (why_stopped_ && job_.plan.wants_pass(next_pass, monotonic_now() - job_.began)) {
      emit_(event::Found{*why_stopped_});
    }
    return finish();
  }
  const bool again = ready_ ? after_loss_of_work(worker) : after_failure_to_open(worker);
  // A worker that is stuck may hold the device's memory, so that no other could do better.
  if (!again || worker.left_behind()) finish();
}

// Whatever passes are done, this may be a hang that the end of the run overtook.
void DeviceSupervisor::report_unconfirmed_work() {
  Finding finding = why_stopped_.value_or(make_finding(cause::interrupted, "The run was stopped."));
  if (progress_.activity == Activity::device) {
    finding.message +=
        fmt::format(" The device had not finished the work that it was given{}, and may be hung.",
                    progress_.running ? " in " + progress_.check : "");
    finding.next_step +=
        " If it repeats, read the kernel log (dmesg); a lower --hang-timeout names a hang sooner.";
  }
  if (progress_.running)
    end_check(Status::skip, "cut short: the run ended first", case_finding_, /*complete=*/false);
  emit_(event::Found{finding});
}

bool DeviceSupervisor::after_failure_to_open(const WorkerMonitor& worker) {
  const bool hung = worker.end() == WorkerMonitor::End::hung;
  // A driver may need a moment to recover from the crash or error that ended the last worker.
  if (ever_ready_ && !hung && ++failures_to_open_ < 3) {
    next_start_ = monotonic_now() + Seconds(0.5 * failures_to_open_);
    return true;
  }
  const Cause& why = ever_ready_ ? cause::device_lost : hung ? cause::hang : cause::not_opened;
  const char* what =
      ever_ready_ ? "The device stopped answering during the run" : "The device could not be opened";
  emit_(event::Found{make_finding(why, fmt::format("{}: {}.", what, worker.reason()))});
  return false;
}

bool DeviceSupervisor::after_loss_of_work(const WorkerMonitor& worker) {
  if (worker.end() == WorkerMonitor::End::restart && !progress_.running) return true;
  const bool hung = worker.end() == WorkerMonitor::End::hung;
  const bool stalled = worker.end() == WorkerMonitor::End::stalled;
  const Cause& why = hung ? cause::hang : stalled ? cause::build_failed : cause::worker_died;
  const Status status = hung ? Status::hung : Status::error;
  if (!progress_.running) {
    emit_(event::Found{make_finding(why, fmt::format("Between two checks, {}.", worker.reason()))});
    return finished_a_check_ && !hung && !stalled;
  }
  const std::optional<event::CaseStarted> lost_case = progress_.current_case;
  if (lost_case && after_loss_of_case(worker, *lost_case)) return true;
  end_check(status, worker.reason(), case_finding_.value_or(make_finding(why, worker.reason())),
            /*complete=*/true);
  return !hung && !stalled;
}

bool DeviceSupervisor::after_loss_of_case(const WorkerMonitor& worker, const event::CaseStarted& lost) {
  // A device that hangs on everything would otherwise take the hang timeout for each of many cases.
  constexpr int most_hangs_in_a_row = 3;
  const bool hung = worker.end() == WorkerMonitor::End::hung;
  const bool stalled = worker.end() == WorkerMonitor::End::stalled;
  const bool is_judged = !stalled && check_named(progress_.check).case_cause;
  const Status status = hung ? Status::hung : is_judged ? Status::fail : Status::error;
  handle(event::CaseFinished{progress_.check, {lost.name, status, worker.reason()}});
  if (stalled || (hung && (!lost.may_hang || hangs_in_a_row_ >= most_hangs_in_a_row))) return false;
  end_check(status, lost.name + ": " + worker.reason(), case_finding_, /*complete=*/false);
  job_.start.after_case = lost.name;
  return true;
}

void DeviceSupervisor::end_check(Status status, const std::string& reason, std::optional<Finding> finding,
                                 bool complete) {
  handle(event::CheckFinished{.check = progress_.check,
                              .status = status,
                              .reason = reason,
                              .finding = std::move(finding),
                              .complete = complete,
                              .seconds = monotonic_now() - progress_.check_began});
}

void DeviceSupervisor::finish() {
  emit_(event::DeviceFinished{});
  done_ = true;
}

}  // namespace gpuvet
