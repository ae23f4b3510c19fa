#include "supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <list>
#include <set>

#include "analysis/causes.hpp"
#include "analysis/fold.hpp"
#include "base/text.hpp"
#include "engine/run_rules.hpp"
#include "os/desktop.hpp"
#include "os/system.hpp"
#include "supervisor/plan_tasks.hpp"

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
std::list<LinkTask> link_tasks(const RunRequest& request, const std::list<CardTask>& cards,
                               const DeviceSink& sink) {
  std::list<LinkTask> tasks;
  if (request.plan.peer_steps.empty() || request.plan.injection) return tasks;
  std::map<std::pair<std::string, std::string>, std::vector<const CardTask*>> by_driver;
  for (const CardTask& card : cards)
    by_driver[{card.device().library, card.device().platform}].push_back(&card);
  for (const auto& [driver, peers] : by_driver) {
    if (peers.size() < 2) continue;
    Plan plan = request.plan_for(peers.front()->device());
    plan.steps = std::exchange(plan.peer_steps, {});
    plan.opening_steps = 0;
    tasks.emplace_back(peers, PlanRun{plan, {}, request.began}, sink);
  }
  return tasks;
}

void test_devices(const RunRequest& request, const Report& report, StopController& stop_controller,
                  const DeviceSink& sink) {
  std::list<CardTask> cards;
  std::vector<Task*> tasks;
  tasks.reserve(report.devices.size());
  for (const DeviceReport& device : report.devices)
    tasks.push_back(
        &cards.emplace_back(device.info, PlanRun{request.plan_for(device.info), {}, request.began}, sink));
  std::list<LinkTask> links = link_tasks(request, cards, sink);
  for (LinkTask& task : links) tasks.push_back(&task);

  std::set<const CardTask*> finished;
  Seconds last_sign{0};
  run_tasks(tasks, stop_controller, [&] {
    for (const CardTask& card : cards) {
      const bool is_needed =
          std::ranges::any_of(links, [&](const LinkTask& task) { return task.needs(card); });
      if (card.is_done() && !is_needed && finished.insert(&card).second)
        sink(card.device().index, event::DeviceFinished{});
    }
    if (monotonic_now() - last_sign < Seconds(0.1)) return;
    last_sign = monotonic_now();
    sink(std::nullopt, event::Working{Activity::host});
  });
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
  const DeviceSink sink = [&](std::optional<std::uint32_t> device, EventBody body) {
    const Event event{monotonic_now() - request.began, device, std::move(body)};
    fold(report, event);
    observer(event, report);
    if (request.plan.stop_on_error && shows_fault(event.body)) stop_controller.request_stop();
    if (request.should_stop && request.should_stop()) stop_controller.request_stop();
  };
  const Emit emit = std::bind_front(sink, std::nullopt);
  Plan plan = request.plan;
  plan.chosen_devices = are_devices_chosen(request);
  emit(run_started(request.command, plan));

  for (const DeviceInfo& device : choose_devices(request, stop_controller, emit))
    emit(event::DeviceFound{device});
  test_devices(request, report, stop_controller, sink);
  const std::vector<std::string> resets = os::reset_drivers(monotonic_now() - request.began);
  for (const DeviceReport& device : report.devices) {
    if (const std::optional<Finding> reset = reset_of(device, resets))
      sink(device.info.index, event::Found{*reset});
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
