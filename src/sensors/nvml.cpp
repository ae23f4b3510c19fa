// A card as NVIDIA's management library tells of it. The library is loaded at run time.

#include <array>
#include <atomic>

#include "os/system.hpp"
#include "sensors/driver_events.hpp"
#include "sensors/nvml_api.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet::sensors {
namespace {

std::vector<Slowdown> slowdowns_of(unsigned long long reasons) {
  using enum nvml::Reason;
  const auto has = [&](unsigned bits) { return (reasons & bits) != 0; };
  std::vector<Slowdown> slowdowns;
  if (has(power_cap)) slowdowns.push_back(Slowdown::power_limit);
  // Some cards claim a software slowdown whenever they rest.
  if (has(hardware_thermal) || (has(software_thermal) && !has(idle))) slowdowns.push_back(Slowdown::thermal);
  // `hardware` is set beside either of the other two as well.
  if (has(hardware) && !has(hardware_thermal | power_brake)) slowdowns.push_back(Slowdown::hardware);
  if (has(power_brake)) slowdowns.push_back(Slowdown::power_brake);
  return slowdowns;
}

std::optional<double> watts_of(std::optional<unsigned> milliwatts) {
  return milliwatts ? std::optional(*milliwatts / 1e3) : std::nullopt;
}

// Cards without that sensor or limit often give zero.
template <class Number>
std::optional<Number> unless_zero(std::optional<Number> number) {
  return number != Number{0} ? number : std::nullopt;
}

std::optional<std::uint64_t> sum_if_known(std::optional<std::uint64_t> one,
                                          std::optional<std::uint64_t> other) {
  return one && other ? std::optional(*one + *other) : std::nullopt;
}

// NVML's status, or -1 where the library or the function is missing.
template <class... Arguments>
int call_nvml(const os::SharedLibrary& library, const char* name, Arguments... arguments) {
  void* function = library.function(name);
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

class NvmlSource : public Card {
 public:
  NvmlSource(os::SharedLibrary library, nvml::Device device)
      : library_(std::move(library)), instance_(device), device_(device) {
    // A MIG instance has memory and processes of its own, and its card's sensors.
    nvml::Device whole = nullptr;
    if (call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", instance_, &whole)) device_ = whole;
    hears_xids_ = call("nvmlEventSetCreate", &events_) &&
                  call("nvmlDeviceRegisterEvents", device_, nvml::xid_events, events_);
  }
  ~NvmlSource() override {
    if (events_ != nullptr) call("nvmlEventSetFree", events_);
  }

  [[nodiscard]] std::string name() const override { return "NVML"; }

  [[nodiscard]] Occupancy occupancy() const override {
    Occupancy occupancy;
    nvml::Memory memory{};
    if (call("nvmlDeviceGetMemoryInfo", instance_, &memory)) occupancy.free_bytes = memory.free;
    if (const auto active = get<int>("nvmlDeviceGetDisplayActive")) occupancy.display = *active != 0;
    if (const auto mode = get<int>("nvmlDeviceGetComputeMode"))
      occupancy.exclusive = *mode != nvml::shared_mode;
    return occupancy;
  }

  [[nodiscard]] CardProperties properties() const override {
    const auto number = [&](const char* function, auto... which) {
      return unless_zero(get<unsigned>(function, static_cast<int>(which)...));
    };
    return {.source = name(),
            .serial = text("nvmlDeviceGetSerial"),
            .vbios = text("nvmlDeviceGetVbiosVersion"),
            .max_link_width = link("nvmlDeviceGetMaxPcieLinkWidth"),
            .max_link_generation = link("nvmlDeviceGetMaxPcieLinkGeneration"),
            .limit_celsius = number("nvmlDeviceGetTemperatureThreshold", nvml::slowdown_threshold),
            .memory_limit_celsius = number("nvmlDeviceGetTemperatureThreshold", nvml::memory_threshold),
            .default_limit_watts = watts_of(number("nvmlDeviceGetPowerManagementDefaultLimit")),
            .max_core_mhz = number("nvmlDeviceGetMaxClockInfo", nvml::multiprocessor_clock),
            .max_memory_mhz = number("nvmlDeviceGetMaxClockInfo", nvml::memory_clock),
            .bus_bits = number("nvmlDeviceGetMemoryBusWidth"),
            .cores = number("nvmlDeviceGetNumGpuCores"),
            .is_partition = instance_ != device_,
            .hears_xids = hears_xids_};
  }

  [[nodiscard]] Sample sample() override {
    auto reasons = get<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons");
    if (!reasons) reasons = get<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons");
    const auto use =
        instance_ == device_ ? get<nvml::Utilisation>("nvmlDeviceGetUtilizationRates") : std::nullopt;
    return {.celsius = temperature(),
            .watts = watts_of(get<unsigned>("nvmlDeviceGetPowerUsage")),
            .limit_watts = watts_of(get<unsigned>("nvmlDeviceGetEnforcedPowerLimit")),
            .core_mhz = get<unsigned>("nvmlDeviceGetClockInfo", int{nvml::multiprocessor_clock}),
            .memory_mhz = get<unsigned>("nvmlDeviceGetClockInfo", int{nvml::memory_clock}),
            .slowdowns = reasons ? std::optional(slowdowns_of(*reasons)) : std::nullopt,
            .link_width = link("nvmlDeviceGetCurrPcieLinkWidth"),
            .link_generation = link("nvmlDeviceGetCurrPcieLinkGeneration"),
            .memory_celsius = unless_zero(field(nvml::memory_temperature)),
            .fan_percent = get<unsigned>("nvmlDeviceGetFanSpeed"),
            .processes = processes(),
            .busy_percent = use ? std::optional<double>(use->gpu) : std::nullopt};
  }

  [[nodiscard]] Counts counts() override {
    Counts counts{
        .ecc_corrected = errors(nvml::corrected_errors, nvml::since_driver_load),
        .ecc_uncorrectable = errors(nvml::uncorrected_errors, nvml::since_driver_load),
        .link_replays = get<unsigned>("nvmlDeviceGetPcieReplayCounter"),
        .link_corrected = field(nvml::link_corrected_errors),
        .link_uncorrected = sum_if_known(field(nvml::link_non_fatal_errors), field(nvml::link_fatal_errors)),
        .damage = damage()};
    unsigned for_corrected = 0;
    unsigned for_uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    if (call("nvmlDeviceGetRemappedRows", device_, &for_corrected, &for_uncorrected, &pending, &failed)) {
      counts.remapped_rows = std::uint64_t{for_corrected} + for_uncorrected;
      counts.damage.remapped_for_uncorrectable = for_uncorrected;
      counts.remap_pending = pending != 0;
      counts.remap_failed = failed != 0;
    } else if (const auto retiring = get<int>("nvmlDeviceGetRetiredPagesPendingStatus")) {
      counts.remap_pending = *retiring != 0;  // older cards retire pages instead
    }
    nvml::Event event{};
    while (hears_xids_ && counts.events.size() < event_limit &&
           call("nvmlEventSetWait_v2", events_, &event, 0U)) {
      counts.events.push_back(xid_event(event.data));
    }
    // Any call's status may have said so.
    if (const Action demanded = demanded_; demanded != Action::none)
      counts.damage.recovery = std::max(counts.damage.recovery.value_or(demanded), demanded);
    return counts;
  }

  // Errors that the link corrects by itself are left out, since sound links of newer kinds have them.
  [[nodiscard]] std::optional<Ports> ports() const override {
    Ports ports{"NVLink"};
    for (unsigned port = 0; port < nvml::most_ports; ++port) {
      const std::optional<int> active = get<int>("nvmlDeviceGetNvLinkState", port);
      if (!active) continue;
      if (*active == 0) ports.down.push_back(port);
      ports.up += *active != 0 ? 1 : 0;
      const auto count = [&](int kind) {
        return get<unsigned long long>("nvmlDeviceGetNvLinkErrorCounter", port, kind);
      };
      if (const auto errors = sum_if_known(count(nvml::port_replays), count(nvml::port_recoveries)))
        ports.errors["port " + std::to_string(port)] = *errors;
    }
    return ports.up > 0 || !ports.down.empty() ? std::optional(ports) : std::nullopt;
  }

 private:
  template <class... Arguments>
  int status_of(const char* name, Arguments... arguments) const {
    const int status = call_nvml(library_, name, arguments...);
    if (status == nvml::gpu_is_lost) demanded_ = Action::reboot;
    if (status == nvml::reset_required && demanded_ == Action::none) demanded_ = Action::reset;
    return status;
  }

  // False where the library, the function or the card's support for it is missing.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    return status_of(name, arguments...) == nvml::success;
  }

  template <class Type, class... Arguments>
  std::optional<Type> get(const char* function, Arguments... arguments) const {
    Type value{};
    return call(function, device_, arguments..., &value) ? std::optional(value) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint64_t> field(nvml::Field which) const {
    nvml::FieldValue answer{.field = which};
    if (!call("nvmlDeviceGetFieldValues", device_, 1, &answer) || answer.status != nvml::success)
      return std::nullopt;
    const bool wide = answer.type == nvml::unsigned_long || answer.type == nvml::unsigned_long_long;
    return wide ? answer.value : static_cast<std::uint32_t>(answer.value);
  }

  [[nodiscard]] std::optional<std::uint64_t> errors(int kind, int span) const {
    return get<unsigned long long>("nvmlDeviceGetTotalEccErrors", kind, span);
  }

  [[nodiscard]] Damage damage() {
    Damage damage{.retired_pages = sum_if_known(field(nvml::pages_retired_for_corrected),
                                                field(nvml::pages_retired_for_uncorrected)),
                  .life_corrected = errors(nvml::corrected_errors, nvml::for_life),
                  .life_uncorrectable = errors(nvml::uncorrected_errors, nvml::for_life)};
    nvml::SramErrors sram{.version = nvml::first_version<nvml::SramErrors>};
    if (call("nvmlDeviceGetSramEccErrorStatus", device_, &sram))
      damage.sram_threshold_exceeded = sram.threshold_exceeded != 0;
    if (const auto flag = get<unsigned>("nvmlDeviceGetUnrepairableMemoryFlag_v1"))
      damage.unrepairable_memory = *flag != 0;
    if (const auto spares = get<nvml::SpareRows>("nvmlDeviceGetRowRemapperHistogram"))
      damage.banks_without_spares = spares->none;
    if (const auto wanted = field(nvml::recovery_action)) {
      // Draining traffic between cards is a step towards a reset, and no fault by itself.
      const bool is_idle = *wanted == nvml::no_recovery || *wanted == nvml::drain_peers;
      damage.recovery = is_idle                        ? Action::none
                        : *wanted == nvml::reboot_node ? Action::reboot
                                                       : Action::reset;
    }
    // It takes 70 ms, so it is asked once, with the second counts: the first hold up the run's start.
    if (++counts_given_ == 2) {
      const int status = status_of("nvmlDeviceValidateInforom", device_);
      if (status == nvml::success || status == nvml::corrupt_inforom)
        damage.inforom_corrupt = status != nvml::success;
    }
    return damage;
  }

  [[nodiscard]] std::optional<std::uint32_t> processes() const {
    unsigned count = 0;
    const int status =
        status_of("nvmlDeviceGetComputeRunningProcesses_v3", instance_, &count, static_cast<void*>(nullptr));
    return status == nvml::success || status == nvml::insufficient_size ? std::optional(count) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> temperature() const {
    if (const auto celsius = get<unsigned>("nvmlDeviceGetTemperature", int{nvml::die_sensor}))
      return *celsius;
    // Its successor, for drivers that drop it.
    nvml::Temperature reading{nvml::first_version<nvml::Temperature>, nvml::die_sensor};
    return call("nvmlDeviceGetTemperatureV", device_, &reading) ? std::optional<double>(reading.celsius)
                                                                : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint32_t> link(const char* function) const {
    const auto number = get<unsigned>(function);
    return number > 0U && number <= 32U ? number : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> text(const char* function) const {
    std::array<char, 97> letters{};
    const bool known = call(function, device_, letters.data(), unsigned{letters.size() - 1});
    return known && letters[0] != 0 ? std::optional<std::string>(letters.data()) : std::nullopt;
  }

  os::SharedLibrary library_;
  nvml::Device instance_;
  nvml::Device device_;
  void* events_ = nullptr;
  bool hears_xids_ = false;
  std::uint64_t counts_given_ = 0;
  mutable std::atomic<Action> demanded_ = Action::none;
};

}  // namespace

std::unique_ptr<Card> open_nvml(const DeviceInfo& device) {
  const os::SharedLibrary library = os::load_nvml();
  if (call_nvml(library, "nvmlInit_v2") != nvml::success) return nullptr;
  nvml::Device handle = nullptr;
  const auto find = [&](const char* function, const std::string& key) {
    return call_nvml(library, function, key.c_str(), &handle) == nvml::success;
  };
  const bool found = (device.uuid && (find("nvmlDeviceGetHandleByUUID", "GPU-" + *device.uuid) ||
                                      find("nvmlDeviceGetHandleByUUID", "MIG-" + *device.uuid))) ||
                     (device.pci && find("nvmlDeviceGetHandleByPciBusId_v2", *device.pci));
  return found ? std::make_unique<NvmlSource>(library, handle) : nullptr;
}

}  // namespace gpuvet::sensors
