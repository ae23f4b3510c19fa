// Launches written down, so that a stand-alone program can make them again.
#pragma once

#include <cstring>

#include "device/opencl/cl.hpp"

namespace gpuvet::opencl {

struct Argument {
  cl::Memory memory;                 // a buffer or an image, or else
  std::vector<std::uint32_t> words;  // a value, or else
  std::size_t local_bytes = 0;       // local memory. With none of the three, it is a null buffer.

  template <class Type>
  static Argument of(const Type& value) {
    if constexpr (std::is_same_v<Type, Argument>) {
      return value;
    } else if constexpr (std::is_same_v<Type, cl::LocalSpaceArg>) {
      return {.local_bytes = value.size_};
    } else if constexpr (std::is_same_v<Type, std::array<cl_mem, 1>>) {
      return {cl::Memory(value[0], true)};
    } else if constexpr (std::is_base_of_v<cl::Memory, Type>) {
      return {value};
    } else {
      constexpr std::size_t size_bytes = sizeof(Type);
      Argument argument{{}, std::vector<std::uint32_t>(size_bytes / sizeof(cl_uint))};
      std::memcpy(argument.words.data(), &value, sizeof(Type));
      return argument;
    }
  }
};

template <class... Types>
std::vector<Argument> arguments_of(const Types&... values) {
  return {Argument::of(values)...};
}

// Without the receipt's arguments.
struct RecordedLaunch {
  cl::Kernel kernel;
  std::uint64_t groups = 0;
  std::size_t group_size = 0;
  std::vector<Argument> arguments;
  bool shifts_tiles = false;  // adding to its last argument gives each tile to another group

  // The kernel, with these arguments set.
  [[nodiscard]] cl::Kernel prepared() const {
    cl::Kernel handle = kernel;
    for (cl_uint index = 0; index < arguments.size(); ++index) {
      const auto& [memory, words, local_bytes] = arguments[index];
      if (!words.empty()) {
        handle.setArg(index, 4 * words.size(), words.data());
      } else if (local_bytes > 0) {
        handle.setArg(index, cl::Local(local_bytes));
      } else {
        handle.setArg(index, memory);
      }
    }
    return handle;
  }
};

using Recording = std::vector<RecordedLaunch>;

}  // namespace gpuvet::opencl
