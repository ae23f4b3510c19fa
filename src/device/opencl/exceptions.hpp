// Words for any exception. That of an OpenCL call gives only the call's name by itself.
#pragma once

#include <string>

namespace gpuvet::opencl {

// The exception in flight.
std::string describe_exception();

}  // namespace gpuvet::opencl
