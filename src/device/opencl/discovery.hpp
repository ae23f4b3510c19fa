// The devices that this process's loader offers.
#pragma once

#include "device/opencl/cl.hpp"
#include "model/device_info.hpp"
#include "os/desktop.hpp"

namespace gpuvet::opencl {

struct Discovered {
  cl::Device device;
  DeviceInfo info;  // numbered in this list; without `library`, which OpenCL does not tell
};

// Empty where no driver loads.
std::vector<cl::Platform> list_platforms();
std::vector<Discovered> list_devices(const std::vector<cl::Platform>& platforms);
DeviceInfo describe_device(const cl::Device& device);

// How Windows knows the card.
os::Adapter adapter_of(const cl::Device& device);

}  // namespace gpuvet::opencl
