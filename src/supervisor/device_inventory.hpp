// Lists the machine's devices, with a worker for each OpenCL driver and one for NVML, so that a broken one
// costs only its own devices.
#pragma once

#include "model/card_list.hpp"
#include "os/opencl_drivers.hpp"
#include "supervisor/stop_controller.hpp"

namespace gpuvet {

struct DriverEntry {
  os::Driver driver;
  std::vector<DeviceInfo> devices;
  std::optional<std::string> remark;  // why it has no device
  bool broken = false;                // it crashed, hung or returned an error, and so may hide devices
  std::optional<DriverFailure> driver_failure;
};

struct DeviceInventory {
  std::vector<DriverEntry> drivers;
  std::vector<ListedCard> cards;          // all that NVML, sysfs and the bus show
  std::vector<ListedCard> beyond_opencl;  // those that count as devices, numbered after OpenCL's
  std::optional<std::string> nvml_error;

  // OpenCL's.
  [[nodiscard]] std::vector<DeviceInfo> devices() const;
  [[nodiscard]] std::vector<DeviceInfo> all_devices() const;
};

// Of the inventory's devices, only these can be tested.
inline bool is_offered(const DeviceInfo& device) { return !device.library.empty(); }

DeviceInventory take_inventory(StopController& stop_controller, Seconds hang_timeout);

// The platforms' names, in the order in which the loader gives them to other programs. Empty if it fails.
std::vector<std::string> ask_platform_order(StopController& stop_controller, Seconds hang_timeout);

// A finding whose message is CUDA's error alone. Nothing where CUDA starts, or is not installed.
std::optional<Finding> ask_why_cuda_fails(StopController& stop_controller, Seconds hang_timeout);

}  // namespace gpuvet
