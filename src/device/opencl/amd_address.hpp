// AMD's OpenCL gives a card's PCI address without its domain. The kernel's topology for compute has that.
#pragma once

#include <filesystem>

#include "device/opencl/cl.hpp"

namespace gpuvet::opencl {

// As the kernel writes it: the bus, the slot and the function in 8, 5 and 3 bits.
std::optional<cl_uint> amd_location(const cl::Device& device);

// Nothing where cards in several domains have that location, and it cannot be told which this is.
std::optional<cl_uint> amd_domain(const cl::Device& device, const std::filesystem::path& root);

}  // namespace gpuvet::opencl
