// Sees one device through a plan in the caller's process, where no worker can be killed or started again.
#pragma once

#include "api/run_recorder.hpp"
#include "device/opencl/cl.hpp"

namespace gpuvet {

// With a null `context`, the run makes its own. Trouble with the device becomes events, and the recorder
// hears no more once this has returned.
void run_in_process(const cl::Context& context, const cl::Device& device, const DeviceInfo& info, Plan plan,
                    RunRecorder& recorder);

}  // namespace gpuvet
