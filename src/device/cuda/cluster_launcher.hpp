// OpenCL cannot launch NVIDIA's clusters of work-groups. So this gives a kernel's PTX, and copies of its
// buffers, to the CUDA driver, which is loaded at run time. Opening that takes some tenths of a second.
#pragma once

#include <map>

#include "device/cuda/context.hpp"
#include "device/opencl/device.hpp"
#include "device/opencl/recording.hpp"

namespace gpuvet::opencl {

class ClusterLauncher {
 public:
  // Throws cuda::Error, as where the card allows only one context.
  explicit ClusterLauncher(Device& device)
      : device_(device), context_(device.info(), cuda::Waiting::sleeps) {}

  // Waits for the launch, and returns its RECEIPT_WORDS. `outputs` has the buffers that it writes, each with
  // the number of words to copy back. The others are only copied in.
  std::vector<cl_uint> launch(const RecordedLaunch& launch, const std::map<cl_mem, std::size_t>& outputs,
                              cl_uint words);

 private:
  struct Twin {
    cl::Buffer buffer;  // holding it keeps its handle from being used again
    cuda::Address address = 0;
  };

  cuda::Kernel kernel_for(const cl::Kernel& kernel);
  cuda::Address twin_of(const cl::Buffer& buffer);
  // With addresses of twins in the place of buffers.
  std::vector<Argument> copy_in(std::vector<Argument> arguments,
                                const std::map<cl_mem, std::size_t>& outputs);
  void copy_out(const std::map<cl_mem, std::size_t>& outputs);

  Device& device_;
  cuda::Context context_;
  std::map<cl_program, cuda::Module> modules_;
  std::map<cl_mem, Twin> twins_;
  cuda::Address receipts_ = 0;
};

}  // namespace gpuvet::opencl
