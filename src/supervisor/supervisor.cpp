#include "supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "engine/framing.hpp"
#include "model/text.hpp"
#include "supervisor/attendant.hpp"

namespace gpuvet {
namespace {

void report_drivers(const Census& census, const RunRequest& request, const Selection& selection,
                    const Emit& emit) {
  const bool wants_every_gpu = std::any_of(
      request.selectors.begin(), request.selectors.end(),
      [](const Selector& one) { return one.kind == Selector::Kind::gpu || one.kind == Selector::Kind::all; });
  for (const DriverCensus& entry : census.drivers) {
    const std::string& library = entry.driver.library;
    const bool used = std::any_of(selection.devices.begin(), selection.devices.end(),
                                  [&](const DeviceInfo& device) { return device.library == library; });
    if (used && entry.driver.source.empty()) {
      emit(event::Note{fmt::format("Using {}, which is installed but not registered with OpenCL.", library)});
    }
    if (!entry.remark || (!entry.broken && !selection.devices.empty())) continue;
    const std::string text = fmt::format("The driver {} lists no device: {}.", library, *entry.remark);
    // It may hide a card that was to be tested.
    if (entry.broken && wants_every_gpu) {
      emit(event::Found{make_finding(cause::broken_driver, text)});
    } else {
      emit(event::Note{text});
    }
  }
}

void report_absences(const Census& census, const RunRequest& request, const Selection& selection,
                     const Emit& emit) {
  for (const Selector& selector : selection.unmatched) {
    // A UUID or an address names a card that should be here. An index is more likely a slip.
    const Cause& why = selector.kind == Selector::Kind::index ? cause::no_device : cause::missing_device;
    emit(event::Found{make_finding(why, fmt::format("There is no device {}.", selector.value))});
  }
  if (selection.devices.size() < request.expected_devices.value_or(0)) {
    emit(event::Found{make_finding(
        cause::missing_device,
        fmt::format("Expected {}, and found {}.", format_count(*request.expected_devices, "device"),
                    selection.devices.size()))});
  }
  for (const Selector& selector : request.selectors) {
    const bool found = std::any_of(selection.devices.begin(), selection.devices.end(),
                                   [&](const DeviceInfo& device) { return selector.matches(device); });
    if (found || selector.names_one_device()) continue;
    const bool wants_cpu = selector.kind == Selector::Kind::cpu;
    Finding finding =
        make_finding(cause::no_device, wants_cpu ? "No CPU device was found." : "No GPU was found.");
    finding.next_step = wants_cpu ? "Install a CPU driver, such as pocl-opencl-icd."
                                  : join(explain_missing_gpus(census), " ");
    emit(event::Found{finding});
  }
}

Plan plan_for(const DeviceInfo& device, const RunRequest& request) {
  Plan plan = request.plan;
  if (device.kind == DeviceKind::cpu && !request.has_hang_timeout && plan.injection != Injection::hang)
    plan.hang_timeout = std::max(plan.hang_timeout, cpu_hang_timeout);
  return plan;
}

void attend_all(std::list<Attendant>& attendants, Curfew& curfew, const Emit& emit) {
  Seconds last_tick{0};
  for (;;) {
    std::vector<Process*> processes;
    for (Attendant& attendant : attendants) {
      if (const auto& order = curfew.order()) attendant.stop(order->kill_at, order->leave_at, order->why);
      attendant.attend();
      if (!attendant.is_done()) processes.push_back(attendant.process());
    }
    if (processes.empty()) return;
    if (monotonic_now() - last_tick > Seconds(0.1)) {
      last_tick = monotonic_now();
      emit(event::Working{Activity::host});
    }
    curfew.wait(processes);
  }
}

}  // namespace

Report supervise(const RunRequest& request,
                 const std::function<void(const Event&, const Report&)>& observer) {
  Curfew curfew(request.began, request.deadline);
  Report report;
  const auto emitter = [&](std::optional<std::uint32_t> device) -> Emit {
    return [&, device](EventBody body) {
      const Event event{monotonic_now() - request.began, device, std::move(body)};
      fold(report, event);
      observer(event, report);
      if (request.plan.stop_on_error && shows_fault(event.body)) curfew.call();
      if (request.should_stop && request.should_stop()) curfew.call();
    };
  };
  const Emit emit = emitter(std::nullopt);
  emit(run_started(request.command, request.plan));

  const Census census = request.census ? *request.census : take_census(curfew, request.plan.hang_timeout);
  if (curfew.order()) {
    // The list may be unfinished, so no card can be called missing.
    emit(event::Found{*curfew.order()->why});
  } else {
    const Selection selection = select_devices(census.devices(), request.selectors);
    report_drivers(census, request, selection, emit);
    report_absences(census, request, selection, emit);
    std::list<Attendant> attendants;
    for (const DeviceInfo& device : selection.devices) {
      emit(event::DeviceFound{device});
      attendants.emplace_back(Job{device.library, device, plan_for(device, request), {}, request.began},
                              emitter(device.index));
    }
    attend_all(attendants, curfew, emit);
  }
  // A signal that came when all the work was done has cost nothing.
  const bool cut_short =
      report.devices.empty() ||
      std::any_of(report.devices.begin(), report.devices.end(), [](const DeviceReport& device) {
        return std::any_of(device.findings.begin(), device.findings.end(),
                           [](const Finding& finding) { return finding.code == cause::interrupted.code; });
      });
  emit(event::RunFinished{cut_short ? curfew.signal() : std::nullopt});
  return report;
}

}  // namespace gpuvet
