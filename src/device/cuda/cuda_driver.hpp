// NVIDIA's CUDA driver, for what its OpenCL cannot do. It is loaded at run time, and callers declare its
// functions by their arguments, after the reference of the driver API.
#pragma once

#include <stdexcept>

#include "model/device_info.hpp"
#include "os/system.hpp"

namespace gpuvet::opencl {

struct CudaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class CudaDriver {
 public:
  using Address = std::uint64_t;

  // Throws CudaError, as all but status_of() do.
  CudaDriver() { call("cuInit", 0U); }

  template <class... Arguments>
  int status_of(const char* name, Arguments... arguments) const {
    void* function = library_.function(name);
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : missing;
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    require_success(status_of(name, arguments...), name);
  }

  // By its UUID.
  [[nodiscard]] int number_of(const DeviceInfo& device) const;

 private:
  static constexpr int missing = -1;

  void require_success(int status, const char* name) const;

  os::SharedLibrary library_ = os::load_cuda();
};

}  // namespace gpuvet::opencl
