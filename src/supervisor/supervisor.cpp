#include "supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <list>

#include "analysis/causes.hpp"
#include "analysis/fold.hpp"
#include "base/text.hpp"
#include "engine/run_rules.hpp"
#include "os/desktop.hpp"
#include "os/system.hpp"
#include "supervisor/device_supervisor.hpp"
#include "supervisor/peer_supervisor.hpp"

namespace gpuvet {
namespace {

void report_drivers(const DeviceInventory& inventory, const RunRequest& request, const Selection& selection,
                    const Emit& emit) {
  const bool wants_every_gpu = std::ranges::any_of(request.selectors, [](const Selector& one) {
    return one.kind == Selector::Kind::gpu || one.kind == Selector::Kind::all;
  });
  for (const DriverEntry& entry : inventory.drivers) {
    const std::string& library = entry.driver.library;
    const bool used = std::ranges::any_of(
        selection.devices, [&](const DeviceInfo& device) { return device.library == library; });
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

void report_absences(const DeviceInventory& inventory, const RunRequest& request, const Selection& selection,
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
    const bool found = std::ranges::any_of(
        selection.devices, [&](const DeviceInfo& device) { return selector.matches(device); });
    if (found || selector.names_one_device()) continue;
    const bool wants_cpu = selector.kind == Selector::Kind::cpu;
    Finding finding =
        make_finding(cause::no_device, wants_cpu ? "No CPU device was found." : "No GPU was found.");
    finding.next_step = wants_cpu ? "Install a CPU driver, such as pocl-opencl-icd."
                                  : join(explain_missing_gpus(inventory), " ");
    emit(event::Found{finding});
  }
}

bool are_devices_chosen(const RunRequest& request) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                           "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    if (const std::string value = os::variable(name); !value.empty() && value != "all") return true;
  }
  return std::ranges::all_of(request.selectors, [](const Selector& selector) {
    return selector.names_one_device() || selector.kind == Selector::Kind::cpu;
  });
}

// For each driver that has several of the cards. A rehearsal needs none.
std::vector<Job> peer_jobs(const RunRequest& request, const Report& report) {
  std::map<std::pair<std::string, std::string>, Job> jobs;
  for (const DeviceReport& device : report.devices) {
    const DeviceInfo& info = device.info;
    Job& job = jobs.try_emplace({info.library, info.platform},
                                Job{.library = info.library, .plan = request.plan, .began = request.began})
                   .first->second;
    job.plan.hang_timeout = request.plan_for(info).hang_timeout;
    job.peers.push_back(info);
  }
  std::vector<Job> wanted;
  for (const auto& [driver, job] : jobs) {
    if (job.peers.size() >= 2 && !job.plan.peer_steps.empty() && !job.plan.injection) wanted.push_back(job);
  }
  return wanted;
}

void supervise_devices(std::list<DeviceSupervisor>& supervisors, std::list<PeerSupervisor>& peer_supervisors,
                       StopController& stop_controller, const Emit& emit) {
  Seconds last_tick{0};
  for (;;) {
    std::vector<os::WorkerProcess*> processes;
    const auto look_after = [&](auto& supervisor) {
      if (const auto& request = stop_controller.request())
        supervisor.stop(request->kill_at, request->leave_at, request->why);
      supervisor.poll();
      if (!supervisor.is_done()) processes.push_back(supervisor.process());
    };
    std::ranges::for_each(supervisors, look_after);
    std::ranges::for_each(peer_supervisors, look_after);
    if (processes.empty()) return;
    if (monotonic_now() - last_tick > Seconds(0.1)) {
      last_tick = monotonic_now();
      emit(event::Working{Activity::host});
    }
    stop_controller.wait(processes);
  }
}

}  // namespace

std::vector<DeviceInfo> choose_devices(const RunRequest& request, StopController& stop_controller,
                                       const Emit& emit) {
  const DeviceInventory inventory =
      request.inventory ? *request.inventory : take_inventory(stop_controller, request.plan.hang_timeout);
  if (stop_controller.request()) {
    // The list may be unfinished, so no card can be called missing.
    emit(event::Found{*stop_controller.request()->why});
    return {};
  }
  const Selection selection = select_devices(inventory.devices(), request.selectors);
  report_drivers(inventory, request, selection, emit);
  report_absences(inventory, request, selection, emit);
  if (!are_devices_chosen(request)) {
    for (const std::string& text : describe_dropped_twins(selection.devices, inventory))
      emit(event::Found{make_finding(cause::card_dropped, text)});
  }
  return selection.devices;
}

Report supervise(const RunRequest& request,
                 const std::function<void(const Event&, const Report&)>& observer) {
  StopController stop_controller(request.began, request.deadline);
  Report report;
  const auto emitter = [&](std::optional<std::uint32_t> device) -> Emit {
    return [&, device](EventBody body) {
      const Event event{monotonic_now() - request.began, device, std::move(body)};
      fold(report, event);
      observer(event, report);
      if (request.plan.stop_on_error && shows_fault(event.body)) stop_controller.request_stop();
      if (request.should_stop && request.should_stop()) stop_controller.request_stop();
    };
  };
  const Emit emit = emitter(std::nullopt);
  Plan plan = request.plan;
  plan.chosen_devices = are_devices_chosen(request);
  emit(run_started(request.command, plan));

  std::list<DeviceSupervisor> supervisors;
  for (const DeviceInfo& device : choose_devices(request, stop_controller, emit)) {
    emit(event::DeviceFound{device});
    Plan own = request.plan_for(device);
    own.records_only = own.steps.empty();  // so too with only peer steps
    supervisors.emplace_back(Job{device.library, device, own, {}, request.began}, emitter(device.index));
  }
  std::list<PeerSupervisor> peer_supervisors;
  for (const Job& job : peer_jobs(request, report)) peer_supervisors.emplace_back(job, report, emit);
  supervise_devices(supervisors, peer_supervisors, stop_controller, emit);
  const std::vector<std::string> resets = os::reset_drivers(monotonic_now() - request.began);
  for (const DeviceReport& device : report.devices) {
    if (const std::optional<Finding> reset = reset_of(device, resets))
      emitter(device.info.index)(event::Found{*reset});
  }
  // A signal that came when all the work was done has cost nothing.
  const auto tells_of_signal = [](const std::vector<Finding>& findings) {
    return std::ranges::count(findings, cause::interrupted.code, &Finding::code) > 0;
  };
  const bool cut_short = report.devices.empty() || tells_of_signal(report.findings) ||
                         std::ranges::any_of(report.devices, tells_of_signal, &DeviceReport::findings);
  emit(event::RunFinished{cut_short ? stop_controller.signal() : std::nullopt});
  return report;
}

}  // namespace gpuvet
