// Does the driver keep the specification for reading and writing buffers?
#pragma once

#include "checks/check.hpp"
#include "opencl/device.hpp"

namespace gpuvet::api {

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

inline std::vector<Check> checks() {
  std::vector all{flags_check(), sizes_check(),       rectangles_check(), copy_check(),  fill_check(),
                  map_check(),   sub_buffers_check(), shared_check(),     errors_check()};
  all.front().programs = [](const opencl::Device& device) { return std::vector{source(device)}; };
  return all;
}

}  // namespace gpuvet::api
