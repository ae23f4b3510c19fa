#include "device/cuda/cuda_driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace gpuvet::opencl {

void CudaDriver::require_success(int status, const char* name) const {
  if (status == missing) throw CudaError(library_.error().value_or(fmt::format("CUDA lacks {}", name)));
  if (status != 0) throw CudaError(fmt::format("{} failed with CUDA error {}", name, status));
}

int CudaDriver::number_of(const DeviceInfo& device) const {
  std::string wanted = device.uuid.value_or("");
  std::erase(wanted, '-');
  int count = 0;
  call("cuDeviceGetCount", &count);
  for (int index = 0; index < count; ++index) {
    int number = 0;
    std::array<unsigned char, 16> uuid{};
    call("cuDeviceGet", &number, index);
    call("cuDeviceGetUuid_v2", uuid.data(), number);
    if (fmt::format("{:02x}", fmt::join(uuid, "")) == wanted) return number;
  }
  throw CudaError("CUDA has no device of this UUID");
}

}  // namespace gpuvet::opencl
