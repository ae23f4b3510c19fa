// Keeps track of the live buffers, and of which kernel has which.
#include <algorithm>
#include <cstring>
#include <mutex>

#include "layer.hpp"

namespace fault_layer {
namespace {

struct Inventory {
  std::mutex mutex;
  std::vector<Buffer> buffers;
  std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;

  void count_reference(cl_mem handle, int change) {
    const std::lock_guard lock(mutex);
    for (Buffer& buffer : buffers) buffer.references += buffer.handle == handle ? change : 0;
    std::erase_if(buffers, [](const Buffer& buffer) { return buffer.references == 0; });
    std::uint64_t start = 0;
    for (Buffer& buffer : buffers) {
      buffer.start = start;
      if (buffer.size_bytes >= large_bytes) start += buffer.size_bytes;
    }
  }
};

Inventory& inventory() {
  static Inventory instance;
  return instance;
}

}  // namespace

std::vector<Buffer> large_buffers() {
  const std::lock_guard lock(inventory().mutex);
  std::vector<Buffer> large = inventory().buffers;
  std::erase_if(large, [](const Buffer& buffer) { return buffer.size_bytes < large_bytes; });
  return large;
}

std::map<cl_uint, Buffer> buffers_of(cl_kernel kernel) {
  const std::lock_guard lock(inventory().mutex);
  std::map<cl_uint, Buffer> found;
  for (const auto& [index, handle] : inventory().arguments[kernel]) {
    for (const Buffer& buffer : inventory().buffers) {
      if (buffer.handle == handle) found[index] = buffer;
    }
  }
  return found;
}

void install_buffers(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
    constexpr cl_mem_flags uncompressed = 1 << 22;
    if (!active_rules("compressing").empty()) {
      log((flags & uncompressed) != 0 ? "uncompressed buffer" : "compressed buffer");
      flags &= ~uncompressed;
    }
    cl_mem handle = driver().clCreateBuffer(context, flags, size, host, error);
    if (handle == nullptr) return handle;
    {
      const std::lock_guard lock(inventory().mutex);
      inventory().buffers.push_back({handle, size, 0, 0});
    }
    inventory().count_reference(handle, 1);
    return handle;
  };
  table.clRetainMemObject = [](cl_mem handle) {
    inventory().count_reference(handle, 1);
    return driver().clRetainMemObject(handle);
  };
  table.clReleaseMemObject = [](cl_mem handle) {
    inventory().count_reference(handle, -1);
    return driver().clReleaseMemObject(handle);
  };
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    cl_mem handle = nullptr;
    if (size == sizeof(void*) && value != nullptr) std::memcpy(&handle, value, size);
    const std::lock_guard lock(inventory().mutex);
    inventory().arguments[kernel][index] = handle;
    return driver().clSetKernelArg(kernel, index, size, value);
  };
}

}  // namespace fault_layer
