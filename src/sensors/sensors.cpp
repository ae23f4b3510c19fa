#include "sensors/sensors.hpp"

namespace gpuvet::sensors {

std::unique_ptr<Card> open_source(const DeviceInfo& device) {
  if (device.kind == DeviceKind::cpu) return nullptr;
  if (std::unique_ptr<Card> nvml = open_nvml(device)) return nvml;
  return open_sysfs(device);
}

}  // namespace gpuvet::sensors
