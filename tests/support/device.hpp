// A device in the test's own process.
#pragma once

#include <cstdlib>

#include "device/opencl/device.hpp"
#include "device/opencl/discovery.hpp"
#include "os/opencl_drivers.hpp"
#include "support/program.hpp"

namespace gpuvet::test {

// PoCL's, or the first device of the driver that GPUVET_TEST_DRIVER names.
inline cl::Device test_device() {
  static const cl::Device device = [] {
    const char* chosen = std::getenv("GPUVET_TEST_DRIVER");
    const os::SoleDriver sole(chosen != nullptr ? chosen : pocl_library());
    return opencl::list_devices(opencl::list_platforms()).at(0).device;
  }();
  return device;
}

inline opencl::Device open_test_device() { return {test_device(), opencl::ProgramCache::for_user()}; }

}  // namespace gpuvet::test
