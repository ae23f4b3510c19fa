#include "supervisor/driver_loading.hpp"

#include "os/opencl_drivers.hpp"

namespace gpuvet {

std::vector<cl::Platform> load_driver(const std::string& library) {
  const os::SoleDriver sole(library);
  return opencl::list_platforms();
}

// A card that has gone shifts the others' positions, so the identity must match too.
cl::Device find_among(const std::vector<opencl::Discovered>& devices, const DeviceInfo& wanted) {
  std::optional<cl::Device> same;
  for (const opencl::Discovered& found : devices) {
    const DeviceInfo& info = found.info;
    const bool identified = info.uuid || info.pci;
    if (info.uuid != wanted.uuid || info.pci != wanted.pci) continue;
    if (info.position == wanted.position) return found.device;
    if (identified) same = found.device;
  }
  if (!same) throw std::runtime_error("its driver no longer lists it");
  return *same;
}

cl::Device find_again(const DeviceInfo& wanted) {
  return find_among(opencl::list_devices(load_driver(wanted.library)), wanted);
}

}  // namespace gpuvet
