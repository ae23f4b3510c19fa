// OpenCL cannot launch NVIDIA's clusters of work-groups. So this gives a kernel's PTX, and copies of its
// buffers, to the CUDA driver, which is loaded at run time. Opening that takes some tenths of a second.
#pragma once

#include <map>

#include "device/cuda/cuda_driver.hpp"
#include "device/opencl/device.hpp"
#include "device/opencl/recording.hpp"

namespace gpuvet::opencl {

class ClusterLauncher {
 public:
  // Throws CudaError, as where the card allows only one context.
  explicit ClusterLauncher(Device& device);
  ~ClusterLauncher();
  ClusterLauncher(const ClusterLauncher&) = delete;
  ClusterLauncher& operator=(const ClusterLauncher&) = delete;

  // Waits for the launch, and returns its RECEIPT_WORDS. `outputs` has the buffers that it writes, each with
  // the number of words to copy back. The others are only copied in.
  std::vector<cl_uint> launch(const RecordedLaunch& launch, const std::map<cl_mem, std::size_t>& outputs,
                              cl_uint words);

 private:
  using Address = CudaDriver::Address;

  void* function_of(const cl::Kernel& kernel);
  Address twin_of(const cl::Buffer& buffer);

  Device& device_;
  CudaDriver cuda_;
  void* context_ = nullptr;
  std::map<cl_program, void*> modules_;
  std::map<cl_mem, std::pair<cl::Buffer, Address>>
      twins_;  // holding a buffer keeps its handle from being used again
  Address receipts_ = 0;
};

}  // namespace gpuvet::opencl
