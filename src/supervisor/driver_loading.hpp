// How a worker gets at its one driver, and at the devices that another worker listed.
#pragma once

#include "device/opencl/discovery.hpp"

namespace gpuvet {

std::vector<cl::Platform> load_driver(const std::string& library);

// Throws std::runtime_error where the driver no longer lists it.
cl::Device find_among(const std::vector<opencl::Discovered>& devices, const DeviceInfo& wanted);
cl::Device find_again(const DeviceInfo& wanted);

}  // namespace gpuvet
