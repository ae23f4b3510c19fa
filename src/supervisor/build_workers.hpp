// Builds a plan's programs ahead, where many are missing from the cache. It takes other processes, since
// NVIDIA's driver compiles one program at a time in each.
#pragma once

#include "device/opencl/device.hpp"
#include "model/job.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet {

// For a device's worker. It returns when the others have all ended, since their contexts hold memory that is
// to be tested. What they fail to build, the check that needs it builds later.
void build_ahead(const job::BuildPrograms& work, const opencl::Device& device, const sensors::Source& card,
                 const Emit& emit);

// The work of one of them.
[[noreturn]] void build_programs(const job::BuildPrograms& work);

}  // namespace gpuvet
