// A buffer in the host's address space.
#pragma once

#include "device/opencl/device.hpp"

namespace gpuvet::transfer {

class Mapping {
 public:
  // Blocks, so the queue should be idle.
  Mapping(cl::CommandQueue queue, cl::Buffer buffer, cl_map_flags flags, std::uint64_t size_bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] void* data() const { return data_; }

  // Returns when the device has the buffer back.
  void unmap();

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
  void* data_;
};

// Host memory that the card reaches directly. It outlives the transfers that are still in `queue`.
Mapping pinned_memory(const opencl::Device& device, const cl::CommandQueue& queue, std::uint64_t size_bytes);

}  // namespace gpuvet::transfer
