#include "supervisor/device_inventory.hpp"

#include <fmt/format.h>

#include <deque>

#include "os/desktop.hpp"
#include "os/system.hpp"
#include "sensors/host.hpp"
#include "supervisor/task.hpp"

namespace gpuvet {
namespace {

// One question for the drivers, and its answer.
class QueryTask : public Task {
 public:
  QueryTask(Job::Work work, Seconds hang_timeout) : job_{std::move(work), hang_timeout} {}

  std::vector<DeviceInfo> devices;
  std::vector<std::string> notes;
  WorkerEnd end{.kind = WorkerEnd::Kind::stopped};

 private:
  std::optional<Job> next_job() override { return job_; }

  void handle(Event event) override {
    if (const auto* found = std::get_if<event::DeviceFound>(&event.body)) devices.push_back(found->info);
    if (const auto* note = std::get_if<event::Note>(&event.body)) notes.push_back(note->text);
  }

  // It has no work to finish, and does not listen.
  void direct(WorkerMonitor& worker) override {
    if (worker.is_stopping()) worker.stop({monotonic_now(), Seconds::max()});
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
  if (end.left_behind) {
    entry.remark = fmt::format("{}; process {} is stuck in it", entry.remark.value_or("it did not end"),
                               *end.left_behind);
  }
  return entry;
}

struct VendorHelp {
  const char* vendor;
  const char* driver;
  const char* node;
};

constexpr std::array vendor_help{
    VendorHelp{
        "NVIDIA",
        "NVIDIA's OpenCL library (nvidia-opencl-icd on Debian, libnvidia-compute on Ubuntu; in a container, "
        "the \"compute\" driver capability)",
        "dev/nvidiactl"},
    VendorHelp{"AMD",
               "ROCm's OpenCL (rocm-opencl-icd), or Mesa's (mesa-opencl-icd, with RUSTICL_ENABLE=radeonsi)",
               "dev/kfd"},
    VendorHelp{"Intel", "Intel's compute runtime (intel-opencl-icd)", "dev/dri/renderD128"},
};

std::string explain_card(const sensors::PciCard& card, const std::filesystem::path& root) {
  const VendorHelp& help =
      *std::ranges::find_if(vendor_help, [&](const VendorHelp& one) { return card.vendor == one.vendor; });
  const std::string subject =
      fmt::format("The {} card at {} is not an OpenCL device", card.vendor, card.address);
  if (!card.kernel_driver)
    return subject + ": no kernel driver is bound to it. Install the vendor's, and read dmesg.";
  if (card.kernel_driver == "vfio-pci" || card.kernel_driver == "nouveau") {
    return fmt::format("{}: the kernel driver {} holds it. Bind the vendor's.", subject, *card.kernel_driver);
  }
  const std::filesystem::path node = root / help.node;
  if (os::is_denied(node)) {
    return fmt::format("{}: this user may not open {}. Join the group that owns it.", subject, node.string());
  }
  return fmt::format("{}. Install {}, unless the card is hidden from this job on purpose.", subject,
                     help.driver);
}

}  // namespace

std::vector<DeviceInfo> DeviceInventory::devices() const {
  std::vector<DeviceInfo> all;
  for (const DriverEntry& entry : drivers) all.insert(all.end(), entry.devices.begin(), entry.devices.end());
  return all;
}

std::vector<std::string> ask_platform_order(StopController& stop_controller, Seconds hang_timeout) {
  QueryTask query(job::NamePlatforms{}, hang_timeout);
  run_tasks({&query}, stop_controller);
  return query.end.kind == WorkerEnd::Kind::finished ? query.notes : std::vector<std::string>{};
}

DeviceInventory take_inventory(StopController& stop_controller, Seconds hang_timeout) {
  const std::vector<os::Driver> drivers = os::find_drivers();
  std::deque<QueryTask> queries;
  std::vector<Task*> tasks;
  tasks.reserve(drivers.size());
  for (const os::Driver& driver : drivers)
    tasks.push_back(&queries.emplace_back(job::ListDevices{driver.library}, hang_timeout));
  run_tasks(tasks, stop_controller);

  DeviceInventory inventory;
  std::uint32_t index = 0;
  for (std::size_t place = 0; place < drivers.size(); ++place) {
    DriverEntry& entry = inventory.drivers.emplace_back(entry_for(drivers[place], queries[place]));
    for (DeviceInfo& device : entry.devices) {
      device.index = index++;
      device.library = entry.driver.library;
    }
  }
  return inventory;
}

// One that has its driver and answers may be hidden by a container or a cgroup.
std::vector<std::string> describe_dropped_twins(const std::vector<DeviceInfo>& selected,
                                                const DeviceInventory& inventory) {
  const std::filesystem::path root = os::system_root();
  const std::vector<sensors::PciCard> cards = sensors::list_pci_cards(root);
  const std::vector<DeviceInfo> offered = inventory.devices();
  std::vector<std::string> texts;
  for (const sensors::PciCard& card : cards) {
    if (!card.id || card.is_set_aside ||
        std::ranges::find(offered, card.address, &DeviceInfo::pci) != offered.end())
      continue;
    const auto twin = std::ranges::find_if(selected, [&](const DeviceInfo& device) {
      return std::ranges::any_of(cards, [&](const sensors::PciCard& other) {
        return other.address == device.pci && other.id == card.id;
      });
    });
    if (twin == selected.end() || (card.kernel_driver && answers_on_bus(card, root))) continue;
    texts.push_back(
        fmt::format("Another {} at {} was not tested: {}.", twin->name, card.address,
                    card.kernel_driver ? "it has fallen off the bus" : "no driver is bound to it"));
  }
  return texts;
}

std::vector<std::string> explain_missing_gpus(const DeviceInventory& inventory,
                                              const std::filesystem::path& root) {
  std::vector<DeviceInfo> gpus = inventory.devices();
  const bool has_cpu =
      std::erase_if(gpus, [](const DeviceInfo& one) { return one.kind == DeviceKind::cpu; }) > 0;
  std::vector<std::string> reasons;
  for (const sensors::PciCard& card : sensors::list_pci_cards(root)) {
    // A GPU that does not give its address may be any of them.
    const bool seen =
        std::ranges::any_of(gpus, [&](const DeviceInfo& gpu) { return !gpu.pci || gpu.pci == card.address; });
    if (!seen) reasons.push_back(explain_card(card, root));
  }
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                           "ZE_AFFINITY_MASK", "OCL_ICD_VENDORS"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && (gpus.empty() || !reasons.empty())) {
      reasons.push_back(fmt::format("{} is set to \"{}\", which may hide a GPU.", name, value));
    }
  }
  if (!gpus.empty()) return reasons;
  if (const std::optional<std::string> advice = os::driver_advice()) {
    reasons.push_back(*advice);
  } else if (inventory.drivers.empty()) {
    reasons.emplace_back(
        "No OpenCL driver is installed. Install your card's: nvidia-opencl-icd, rocm-opencl-icd or "
        "intel-opencl-icd.");
  } else if (reasons.empty()) {
    reasons.emplace_back(
        "No NVIDIA, AMD or Intel card shows on the PCI bus. If there is one, install its vendor's OpenCL "
        "driver.");
  }
  if (has_cpu) reasons.emplace_back("A CPU device is here; --device cpu tests it.");
  return reasons;
}

}  // namespace gpuvet
