#pragma once

#include "device/opencl/discovery.hpp"

namespace gpuvet {

// The devices of this process's loader. Throws std::runtime_error, with the driver's error in words.
std::vector<opencl::Discovered> discover_devices();

}  // namespace gpuvet
