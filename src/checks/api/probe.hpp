// A blocking read or write that is valid until a case spoils one of its arguments.
#pragma once

#include "checks/api/shadow_buffer.hpp"
#include "device/opencl/device.hpp"

namespace gpuvet::api {

enum class Direction { read, write };

struct Probe {
  // Short of a round number, so that an overrun which the driver allows stays in its padding.
  static constexpr std::size_t buffer_bytes = 500;

  // `own` is the device in a context that the probe may ruin, and `other` the same in another context.
  Probe(const opencl::Device& own, const opencl::Device& other, Direction way);

  // Returns the driver's answer.
  cl_int call();

  const opencl::Device& device;
  const opencl::Device& foreign;
  Direction direction;
  Bytes host;

  cl::CommandQueue queue;
  cl::Buffer parent;  // where `buffer` is a sub-buffer
  cl::Buffer buffer;
  std::size_t offset = 0;
  std::size_t size_bytes = buffer_bytes;
  void* pointer;
  std::vector<cl::Event> events;       // none makes the list NULL
  std::optional<cl_uint> event_count;  // where it is not to be theirs
  bool ruins_context = false;          // perhaps, even where the driver gives the right code
};

// Throws Failure unless they are the same.
void require_code(const char* call, cl_int returned, cl_int specified);

// 21 for OpenCL 2.1.
int opencl_version(const cl::Device& device);

}  // namespace gpuvet::api
