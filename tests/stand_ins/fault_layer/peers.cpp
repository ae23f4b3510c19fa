// AMD's copies from one device to another.
#include <cstring>

#include "layer.hpp"

namespace fault_layer {
namespace {

cl_int copy_to_peer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to, size_t size,
                    cl_uint /*waits*/, const cl_event* /*events*/, cl_event* /*event*/) {
  if (active_rules("peers").front()->has("lost")) return CL_SUCCESS;
  std::vector<char> bytes(size);
  driver().clEnqueueReadBuffer(queue, source, CL_TRUE, from, size, bytes.data(), 0, nullptr, nullptr);
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  driver().clGetMemObjectInfo(target, CL_MEM_CONTEXT, sizeof(void*), &context, nullptr);
  driver().clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(void*), &device, nullptr);
  cl_command_queue other = driver().clCreateCommandQueue(context, device, 0, nullptr);
  const cl_int code =
      driver().clEnqueueWriteBuffer(other, target, CL_TRUE, to, size, bytes.data(), 0, nullptr, nullptr);
  driver().clReleaseCommandQueue(other);
  return code;
}

}  // namespace

void install_peers(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    const bool is_ours =
        std::strcmp(name, "clEnqueueCopyBufferP2PAMD") == 0 && !active_rules("peers").empty();
    return is_ours ? reinterpret_cast<void*>(&copy_to_peer)
                   : driver().clGetExtensionFunctionAddressForPlatform(platform, name);
  };
}

}  // namespace fault_layer
