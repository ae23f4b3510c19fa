// A CUDA context of gpuvet's own, which leaves alone that of a program which has gpuvet as a library.
#pragma once

#include <span>

#include "device/cuda/driver.hpp"
#include "model/device_info.hpp"

namespace gpuvet::cuda {

// Everything throws Error. The functions below work in the context that is current on the calling thread,
// which a new one is.
class Context {
 public:
  // Finds the device by its UUID.
  Context(const DeviceInfo& device, Waiting waiting);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  // Frees all that was made in it, and waits for its work.
  ~Context();

  void make_current() const { api::set_context(handle_); }
  [[nodiscard]] ContextHandle handle() const { return handle_; }
  [[nodiscard]] DeviceNumber device() const { return device_; }

 private:
  DeviceNumber device_;
  ContextHandle handle_ = nullptr;
};

Module load_module(const std::string& ptx);
Kernel find_kernel(Module module, const std::string& name);
Address allocate(std::size_t size_bytes);
Stream create_stream();

// Each of `arguments` points to a value.
void launch(Kernel kernel, std::size_t groups, std::size_t group_size, std::span<void*> arguments,
            Stream stream);
// After the work that is in the stream.
void read(void* to, Address from, std::size_t size_bytes, Stream stream);

}  // namespace gpuvet::cuda
