// logic.*: does every compute unit calculate correctly? docs/checks-logic.md describes the checks.
#pragma once

#include <optional>
#include <vector>

#include "checks/check.hpp"
#include "opencl/device.hpp"

namespace gpuvet::logic {

std::vector<Check> checks();

// The program of all the checks.
opencl::Source source(const opencl::Device& device);

// The second program that logic.local_memory tries where a device has more local memory than its driver
// states. A driver may refuse to build it, which is no fault.
std::optional<opencl::Source> whole_local_source(const opencl::Device& device);

}  // namespace gpuvet::logic
