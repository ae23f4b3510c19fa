// The one place that includes the OpenCL bindings. Every failed call throws cl::Error.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <optional>
#include <string>

namespace gpuvet::opencl {

std::string error_name(cl_int code);

// "clCreateBuffer returned CL_INVALID_VALUE"
std::string describe(const cl::Error& error);

bool is_out_of_memory(const cl::Error& error);

// For calls of the C interface. `call` must outlive the exception.
inline void require_success(cl_int code, const char* call) {
  if (code != CL_SUCCESS) throw cl::Error(code, call);
}

bool has_extension(const cl::Device& device, std::string_view name);

// A fact that an extension offers; nothing where the device lacks the extension or refuses.
template <class Type>
std::optional<Type> extension_info(const cl::Device& device, std::string_view extension,
                                   cl_device_info query) {
  Type value{};
  if (!has_extension(device, extension) ||
      clGetDeviceInfo(device(), query, sizeof value, &value, nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  return value;
}

template <class... Arguments>
void set_arguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
}

}  // namespace gpuvet::opencl
