#include "supervisor/worker_monitor.hpp"

#include <fmt/format.h>

#include "serialize/json.hpp"
#include "supervisor/worker.hpp"

namespace gpuvet {
namespace {

// A driver needs a while to take back a large card's memory, even from a process that is healthy.
constexpr Seconds exit_allowance{5};

// SIGKILL comes from outside, as when the host runs out of memory, and is no crash of the driver's.
constexpr int killed_status = 128 + 9;

}  // namespace

WorkerMonitor::WorkerMonitor(const Job& job) : watchdog_(job.hang_timeout), last_look_(monotonic_now()) {
  try {
    process_ = std::make_unique<os::WorkerProcess>(to_json(job));
  } catch (const std::system_error& error) {
    decide(WorkerEnd::Kind::died, fmt::format("no worker could be started: {}", error.what()));
    over_ = true;
  }
}

void WorkerMonitor::decide(WorkerEnd::Kind kind, std::string reason, std::optional<DriverFailure> failure) {
  if (std::exchange(decided_, true)) return;
  end_.kind = kind;
  end_.reason = std::move(reason);
  end_.driver_failure = failure;
}

void WorkerMonitor::end_by(Seconds kill_at, Seconds leave_at) {
  kill_at_ = std::min(kill_at_, kill_at);
  leave_at_ = std::min(leave_at_, leave_at);
}

void WorkerMonitor::stop(const StopRequest& request) {
  if (!stopping_ && !over_) process_->ask_to_stop();
  stopping_ = true;
  if (!end_.why_stopped) end_.why_stopped = request.why;
  end_by(request.kill_at, request.leave_at);
}

void WorkerMonitor::stop_soon() {
  const Seconds kill_at = monotonic_now() + Seconds(2);
  stop({kill_at, kill_at + exit_allowance});
}

void WorkerMonitor::read_events(const std::function<void(Event)>& handle) {
  const Seconds now = monotonic_now();
  for (const std::string& line : process_->read_lines()) {
    Event event;
    try {
      event = event_from_json(line);
    } catch (const FormatError& error) {
      decide(WorkerEnd::Kind::died, fmt::format("the worker sent a garbled event: {}", error.what()));
      end_by(now, now + exit_allowance);
    }
    if (decided_) break;
    watchdog_.handle(event.body);
    if (std::holds_alternative<event::DeviceFinished>(event.body)) {
      decide(stopping_ ? WorkerEnd::Kind::stopped : WorkerEnd::Kind::finished, "");
    } else if (const auto* gave_up = std::get_if<event::GaveUp>(&event.body)) {
      decide(WorkerEnd::Kind::died, gave_up->reason, gave_up->driver_failure);
    } else {
      handle(std::move(event));
    }
  }
  if (std::string output = process_->read_output(); !output.empty())
    handle({.body = event::DriverOutput{std::move(output)}});
}

void WorkerMonitor::poll(const std::function<void(Event)>& handle) {
  if (over_) return;
  const Seconds now = monotonic_now();
  const Seconds gap = now - std::exchange(last_look_, now);
  const bool is_suspended = watchdog_.silence() >= Seconds(0.1) && process_->is_suspended();
  watchdog_.pass(gap, is_suspended);

  // Looked at before the pipe, so that the last events of a process that has exited are all read.
  const std::optional<os::Process::Exit> exit = process_->exit();
  read_events(handle);
  if (exit) {
    const bool restart = exit->status == worker_restart_status;
    const bool crashed = !restart && exit->status != killed_status;
    decide(restart ? WorkerEnd::Kind::restart : WorkerEnd::Kind::died,
           fmt::format("the worker ended with {}", exit->text),
           crashed ? std::optional(DriverFailure::crash) : std::nullopt);
    over_ = true;
    return;
  }
  if (!decided_ && watchdog_.suspended_too_long()) {
    decide(WorkerEnd::Kind::died, "the worker was suspended, and was not continued");
    end_by(now, now + exit_allowance);
  }
  if (!decided_ && watchdog_.expired()) {
    const bool hung = watchdog_.activity() == Activity::device;
    decide(hung ? WorkerEnd::Kind::hung : WorkerEnd::Kind::stalled,
           fmt::format("{} for {}",
                       hung                                      ? "no progress"
                       : watchdog_.activity() == Activity::build ? "the compiler did not return"
                                                                 : "work on the host did not end",
                       format_time(watchdog_.limit())),
           DriverFailure::timeout);
    end_by(now, now + exit_allowance);
  }
  if (decided_) end_by(now + exit_allowance, now + 2 * exit_allowance);
  if (now >= kill_at_) {
    decide(WorkerEnd::Kind::killed, "");
    process_->kill();
  }
  if (now >= leave_at_) {
    end_.left_behind = process_->id();
    over_ = true;
  }
}

}  // namespace gpuvet
