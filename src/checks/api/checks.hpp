// Does the driver keep the specification for reading and writing buffers?
#pragma once

#include "checks/check.hpp"
#include "opencl/device.hpp"

namespace gpuvet::api {

inline constexpr Cause deviation{
    "api-deviation", Severity::fail,
    "The driver is at fault, not the card, which can stay in service. Try another driver version, or send "
    "this report to the driver's maker."};

std::vector<Check> checks();

// The family's one program.
opencl::Source source(const opencl::Device& device);

Check flags_check();
Check sizes_check();
Check rectangles_check();
Check copy_check();
Check fill_check();
Check map_check();
Check sub_buffers_check();
Check shared_check();
Check errors_check();

}  // namespace gpuvet::api
