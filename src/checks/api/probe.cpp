#include "checks/api/probe.hpp"
#include "analysis/causes.hpp"
#include "base/lists.hpp"

#include <fmt/format.h>

namespace gpuvet::api {

Probe::Probe(const opencl::Device& own, const opencl::Device& other, Direction way)
    : device(own),
      foreign(other),
      direction(way),
      host(2 * buffer_bytes),
      queue(own.queue()),
      buffer(own.allocate(buffer_bytes)),
      pointer(host.data()) {
  own.write(buffer, 0, buffer_bytes, pointer);
}

cl_int Probe::call() {
  const std::vector<cl_event> handles = transformed(events, [](const cl::Event& event) { return event(); });
  const cl_event* list = handles.empty() ? nullptr : handles.data();
  const cl_uint count = event_count.value_or(static_cast<cl_uint>(handles.size()));
  return direction == Direction::read ? clEnqueueReadBuffer(queue(), buffer(), CL_TRUE, offset, size_bytes,
                                                            pointer, count, list, nullptr)
                                      : clEnqueueWriteBuffer(queue(), buffer(), CL_TRUE, offset, size_bytes,
                                                             pointer, count, list, nullptr);
}

void require_code(const char* call, cl_int returned, cl_int specified) {
  if (returned == specified) return;
  throw Failure(cause::api_deviation,
                fmt::format("{} returned {}, not {}", call, opencl::error_name(returned),
                            opencl::error_name(specified)));
}

int opencl_version(const cl::Device& device) {
  int major = 0;
  int minor = 0;
  if (std::sscanf(device.getInfo<CL_DEVICE_VERSION>().c_str(), "OpenCL %1d.%1d", &major, &minor) != 2) {
    throw Unsupported("the device does not state its OpenCL version");
  }
  return 10 * major + minor;
}

}  // namespace gpuvet::api
