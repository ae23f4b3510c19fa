#include "device/cuda/driver.hpp"

#include <fmt/format.h>

#include "os/system.hpp"

namespace gpuvet::cuda {
namespace {

const os::SharedLibrary& library() {
  static const os::SharedLibrary loaded = os::load_cuda();
  return loaded;
}

}  // namespace

void start() { api::init(0); }

void* find_function(const char* name) {
  void* function = library().function(name);
  if (function == nullptr) throw Error(library().error().value_or(fmt::format("CUDA lacks {}", name)));
  return function;
}

void require_success(int status, const char* function) {
  if (status == 0) return;
  const char* name = nullptr;
  if (library().function(api::error_name.name) != nullptr) api::error_name.status(status, &name);
  throw Error(
      fmt::format("{} failed with {} ({})", function, name != nullptr ? name : "a CUDA error", status),
      status);
}

}  // namespace gpuvet::cuda
