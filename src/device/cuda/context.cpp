#include "device/cuda/context.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace gpuvet::cuda {
namespace {

DeviceNumber number_of(const DeviceInfo& device) {
  start();
  std::string wanted = device.uuid.value_or("");
  std::erase(wanted, '-');
  int count = 0;
  api::device_count(&count);
  for (int index = 0; index < count; ++index) {
    DeviceNumber number = 0;
    std::array<unsigned char, 16> uuid{};
    api::device_at(&number, index);
    api::device_uuid(uuid.data(), number);
    if (fmt::format("{:02x}", fmt::join(uuid, "")) == wanted) return number;
  }
  throw Error("CUDA has no device of this UUID");
}

}  // namespace

Context::Context(const DeviceInfo& device, Waiting waiting) : device_(number_of(device)) {
  api::create_context(&handle_, waiting, device_);
}

Context::~Context() {
  try {
    api::destroy_context(handle_);
  } catch (const Error&) {
    // The error that spoiled the context has been reported.
  }
}

Module load_module(const std::string& ptx) {
  Module module = nullptr;
  api::load_module(&module, ptx.c_str());
  return module;
}

Kernel find_kernel(Module module, const std::string& name) {
  Kernel kernel = nullptr;
  api::find_kernel(&kernel, module, name.c_str());
  return kernel;
}

Address allocate(std::size_t size_bytes) {
  Address address = 0;
  api::allocate(&address, size_bytes);
  return address;
}

Stream create_stream() {
  Stream stream = nullptr;
  api::create_stream(&stream, StreamKind::independent);
  return stream;
}

void launch(Kernel kernel, std::size_t groups, std::size_t group_size, std::span<void*> arguments,
            Stream stream) {
  api::launch(kernel, groups, 1, 1, group_size, 1, 1, 0, stream, arguments.data(), nullptr);
}

void read(void* to, Address from, std::size_t size_bytes, Stream stream) {
  api::start_read(to, from, size_bytes, stream);
  api::await_stream(stream);
}

}  // namespace gpuvet::cuda
