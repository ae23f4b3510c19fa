// NVIDIA's driver compiles one program at a time in a process. Where many are missing from the cache, a
// device's worker first has other processes fill it.
#pragma once

#include "model/event.hpp"
#include "model/job.hpp"
#include "device/opencl/device.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet {

// Returns when they have all ended, since their contexts hold memory that is to be tested. What they fail to
// build is built later, in the usual way.
void fill_cache_in_parallel(const Job& job, const opencl::Device& device, const sensors::Source& card,
                            const Emit& emit);

// The work of one of them.
[[noreturn]] void fill_cache(const Job& job);

}  // namespace gpuvet
