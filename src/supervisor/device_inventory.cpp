#include "supervisor/device_inventory.hpp"

#include <fmt/format.h>

#include <deque>

#include "analysis/causes.hpp"
#include "analysis/missing_cards.hpp"
#include "os/system.hpp"
#include "sensors/card_list.hpp"
#include "sensors/monitor.hpp"
#include "supervisor/task.hpp"
#include "supervisor/visibility.hpp"

namespace gpuvet {
namespace {

// One question for the drivers, and its answer.
class QueryTask : public Task {
 public:
  QueryTask(Job::Work work, Seconds hang_timeout) : job_{std::move(work), hang_timeout} {}

  [[nodiscard]] bool has_gpu() const {
    return std::ranges::any_of(devices,
                               [](const DeviceInfo& device) { return device.kind != DeviceKind::cpu; });
  }

  bool is_given_up = false;
  std::vector<DeviceInfo> devices;
  std::vector<event::CardListed> cards;
  std::vector<std::string> notes;
  std::optional<Finding> finding;
  WorkerEnd end{.kind = WorkerEnd::Kind::stopped};

 private:
  std::optional<Job> next_job() override { return job_; }

  void handle(Event event) override {
    if (const auto* found = std::get_if<event::DeviceFound>(&event.body)) devices.push_back(found->info);
    if (const auto* note = std::get_if<event::Note>(&event.body)) notes.push_back(note->text);
    if (const auto* card = std::get_if<event::CardListed>(&event.body)) cards.push_back(*card);
    if (const auto* found = std::get_if<event::Found>(&event.body)) finding = found->finding;
  }

  // It has no work to finish, and does not listen.
  void direct(WorkerMonitor& worker) override {
    if (worker.is_stopping()) worker.stop({monotonic_now(), Seconds::max()});
    if (is_given_up) worker.stop({monotonic_now(), monotonic_now() + Seconds(0.5)});
  }

  void after_worker(const WorkerEnd& how) override {
    end = how;
    finish();
  }

  Job job_;
};

DriverEntry entry_for(const os::Driver& driver, const QueryTask& query) {
  using enum WorkerEnd::Kind;
  const WorkerEnd& end = query.end;
  DriverEntry entry{driver, query.devices};
  if (!query.notes.empty()) entry.remark = query.notes.back();
  entry.broken = end.kind != finished && end.kind != stopped && end.kind != killed;
  if (entry.broken) entry.remark = end.reason;
  entry.driver_failure = end.driver_failure;
  if (end.left_behind) {
    entry.remark = fmt::format("{}; process {} is stuck in it", entry.remark.value_or("it did not end"),
                               *end.left_behind);
  }
  return entry;
}

sensors::NvmlList list_from(const QueryTask& query) {
  using enum WorkerEnd::Kind;
  const bool is_finished = query.end.kind != stopped && query.end.kind != killed;
  const bool has_failed = is_finished && query.end.kind != finished;
  return {query.cards, has_failed ? std::optional(query.end.reason) : std::nullopt, is_finished};
}

void hide_from_hip(DeviceInventory& inventory) {
  const auto has_device_on = [&](const ListedCard& card) {
    return std::ranges::any_of(inventory.devices(),
                               [&](const DeviceInfo& device) { return is_on_card(device, card); });
  };
  const std::vector<bool> had_device = transformed(inventory.cards, has_device_on);
  for (DriverEntry& entry : inventory.drivers) entry.devices = visible_to_hip(entry.devices, inventory.cards);
  for (std::size_t place = 0; place < inventory.cards.size(); ++place) {
    ListedCard& card = inventory.cards[place];
    if (!had_device[place] || has_device_on(card)) continue;
    card.state = CardState::hidden;
    card.evidence = "HIP_VISIBLE_DEVICES";
  }
}

void number_devices(DeviceInventory& inventory) {
  std::uint32_t index = 0;
  for (DriverEntry& entry : inventory.drivers) {
    for (DeviceInfo& device : entry.devices) {
      device.index = index++;
      device.library = entry.driver.library;
    }
  }
  for (ListedCard& card : inventory.beyond_opencl) card.info.index = card.info.position = index++;
}

}  // namespace

std::vector<DeviceInfo> DeviceInventory::devices() const {
  std::vector<DeviceInfo> all;
  for (const DriverEntry& entry : drivers) all.insert(all.end(), entry.devices.begin(), entry.devices.end());
  return all;
}

std::vector<DeviceInfo> DeviceInventory::all_devices() const {
  std::vector<DeviceInfo> all = devices();
  for (const ListedCard& card : beyond_opencl) all.push_back(card.info);
  return all;
}

std::vector<std::string> ask_platform_order(StopController& stop_controller, Seconds hang_timeout) {
  QueryTask query(job::NamePlatforms{}, hang_timeout);
  run_tasks({&query}, stop_controller);
  return query.end.kind == WorkerEnd::Kind::finished ? query.notes : std::vector<std::string>{};
}

std::optional<Finding> ask_why_cuda_fails(StopController& stop_controller, Seconds hang_timeout) {
  QueryTask query(job::StartCuda{}, hang_timeout);
  run_tasks({&query}, stop_controller);
  if (query.end.reason.empty()) return query.finding;
  return make_finding(cause::not_started, fmt::format("in cuInit, {}", query.end.reason));
}

DeviceInventory take_inventory(StopController& stop_controller, Seconds hang_timeout) {
  const std::vector<os::Driver> drivers = os::find_drivers();
  std::deque<QueryTask> queries;
  QueryTask nvml(job::ListCards{}, hang_timeout);
  std::vector<Task*> tasks{&nvml};
  for (const os::Driver& driver : drivers)
    tasks.push_back(&queries.emplace_back(job::ListDevices{driver.library}, hang_timeout));
  // Cards that OpenCL has offered do not wait long for NVML. If it hangs, their own readings show that.
  const Seconds began = monotonic_now();
  run_tasks(tasks, stop_controller, [&] {
    const bool has_gpus =
        std::ranges::all_of(queries, &Task::is_done) && std::ranges::any_of(queries, &QueryTask::has_gpu);
    if (has_gpus && monotonic_now() - began > sensors::patience) nvml.is_given_up = true;
  });

  DeviceInventory inventory;
  for (std::size_t place = 0; place < drivers.size(); ++place)
    inventory.drivers.push_back(entry_for(drivers[place], queries[place]));
  const sensors::NvmlList listed = list_from(nvml);
  inventory.nvml_error = listed.error;
  inventory.cards = sensors::list_cards(listed, inventory.devices(), os::system_root());
  hide_cards(inventory.cards);
  hide_from_hip(inventory);
  inventory.beyond_opencl = cards_beyond_opencl(inventory.cards, inventory.devices());
  number_devices(inventory);
  return inventory;
}

}  // namespace gpuvet
