// Does the driver keep the specification for reading and writing buffers?
#pragma once

#include "checks/check.hpp"
#include "opencl/device.hpp"

namespace gpuvet::api {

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
