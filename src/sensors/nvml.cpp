// NVIDIA's management library, loaded at run time. The declarations follow its API reference.
#include <dlfcn.h>

#include "sensors/sensors.hpp"

namespace gpuvet::sensors {
namespace {

using NvmlDevice = void*;

// Never unloaded: the driver keeps threads of its own.
class NvmlLibrary {
 public:
  NvmlLibrary() : handle_(::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {}

  // False where the library, the function or the card's support for it is missing.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* function = handle_ != nullptr ? ::dlsym(handle_, name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

 private:
  void* handle_;
};

class NvmlSource : public Source {
 public:
  NvmlSource(NvmlLibrary library, NvmlDevice device) : library_(library), device_(device) {}

  [[nodiscard]] std::string name() const override { return "NVML"; }

  [[nodiscard]] Occupancy occupancy() const override {
    struct Memory {
      unsigned long long total, free, used;
    };
    Occupancy occupancy;
    if (const auto memory = get<Memory>("nvmlDeviceGetMemoryInfo")) occupancy.free_bytes = memory->free;
    if (const auto active = get<int>("nvmlDeviceGetDisplayActive")) occupancy.display = *active != 0;
    return occupancy;
  }

 private:
  template <class Type, class... Arguments>
  std::optional<Type> get(const char* function, Arguments... arguments) const {
    Type value{};
    return library_.call(function, device_, arguments..., &value) ? std::optional(value) : std::nullopt;
  }

  NvmlLibrary library_;
  NvmlDevice device_;
};

}  // namespace

std::unique_ptr<Source> open_nvml(const DeviceInfo& device) {
  const NvmlLibrary library;
  if (!library.call("nvmlInit_v2")) return nullptr;
  NvmlDevice handle = nullptr;
  const auto find = [&](const char* function, const std::string& key) {
    return library.call(function, key.c_str(), &handle);
  };
  const bool found = (device.uuid && (find("nvmlDeviceGetHandleByUUID", "GPU-" + *device.uuid) ||
                                      find("nvmlDeviceGetHandleByUUID", "MIG-" + *device.uuid))) ||
                     (device.pci && find("nvmlDeviceGetHandleByPciBusId_v2", *device.pci));
  return found ? std::make_unique<NvmlSource>(library, handle) : nullptr;
}

}  // namespace gpuvet::sensors
