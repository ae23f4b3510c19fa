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

// NVIDIA's compute capability, as 90 for 9.0, where its own driver runs the device; otherwise 0.
cl_uint nvidia_capability(const cl::Device& device);

// Which of the vendors' own instructions a device has: sm_90 and the like; cdna2, cdna3, rdna3, rdna4, or amd
// for AMD's other cards; xmx8 or xmx16, by the width of Intel's matrix units. Otherwise empty.
std::string architecture_of(const cl::Device& device);
// As nvidia_capability().
cl_uint capability_in(std::string_view architecture);

// Whether a real card has confirmed what gpuvet expects of those instructions. Where none has, an answer that
// is wrong alike on all units may be gpuvet's own mistake, and so is no failure.
inline bool is_confirmed(std::string_view architecture) { return architecture == "sm_90"; }

// Whether it runs a group's work-items one after another, as a CPU does, and so gains nothing from many.
bool runs_items_in_turn(const cl::Device& device);

template <class... Arguments>
void set_arguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
}

}  // namespace gpuvet::opencl
