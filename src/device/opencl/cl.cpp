#include "device/opencl/cl.hpp"

#include <fmt/format.h>

#include <array>

namespace gpuvet::opencl {

std::string error_name(cl_int code) {
  // clang-format off
  static constexpr std::array from_minus_1{
      "DEVICE_NOT_FOUND", "DEVICE_NOT_AVAILABLE", "COMPILER_NOT_AVAILABLE", "MEM_OBJECT_ALLOCATION_FAILURE",
      "OUT_OF_RESOURCES", "OUT_OF_HOST_MEMORY", "PROFILING_INFO_NOT_AVAILABLE", "MEM_COPY_OVERLAP",
      "IMAGE_FORMAT_MISMATCH", "IMAGE_FORMAT_NOT_SUPPORTED", "BUILD_PROGRAM_FAILURE", "MAP_FAILURE",
      "MISALIGNED_SUB_BUFFER_OFFSET", "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", "COMPILE_PROGRAM_FAILURE",
      "LINKER_NOT_AVAILABLE", "LINK_PROGRAM_FAILURE", "DEVICE_PARTITION_FAILED",
      "KERNEL_ARG_INFO_NOT_AVAILABLE"};
  static constexpr std::array from_minus_30{
      "INVALID_VALUE", "INVALID_DEVICE_TYPE", "INVALID_PLATFORM", "INVALID_DEVICE", "INVALID_CONTEXT",
      "INVALID_QUEUE_PROPERTIES", "INVALID_COMMAND_QUEUE", "INVALID_HOST_PTR", "INVALID_MEM_OBJECT",
      "INVALID_IMAGE_FORMAT_DESCRIPTOR", "INVALID_IMAGE_SIZE", "INVALID_SAMPLER", "INVALID_BINARY",
      "INVALID_BUILD_OPTIONS", "INVALID_PROGRAM", "INVALID_PROGRAM_EXECUTABLE", "INVALID_KERNEL_NAME",
      "INVALID_KERNEL_DEFINITION", "INVALID_KERNEL", "INVALID_ARG_INDEX", "INVALID_ARG_VALUE",
      "INVALID_ARG_SIZE", "INVALID_KERNEL_ARGS", "INVALID_WORK_DIMENSION", "INVALID_WORK_GROUP_SIZE",
      "INVALID_WORK_ITEM_SIZE", "INVALID_GLOBAL_OFFSET", "INVALID_EVENT_WAIT_LIST", "INVALID_EVENT",
      "INVALID_OPERATION", "INVALID_GL_OBJECT", "INVALID_BUFFER_SIZE", "INVALID_MIP_LEVEL",
      "INVALID_GLOBAL_WORK_SIZE", "INVALID_PROPERTY", "INVALID_IMAGE_DESCRIPTOR", "INVALID_COMPILER_OPTIONS",
      "INVALID_LINKER_OPTIONS", "INVALID_DEVICE_PARTITION_COUNT", "INVALID_PIPE_SIZE", "INVALID_DEVICE_QUEUE",
      "INVALID_SPEC_ID", "MAX_SIZE_RESTRICTION_EXCEEDED"};
  // clang-format on
  if (code == CL_SUCCESS) return "CL_SUCCESS";
  if (code <= -1 && code >= -19) return fmt::format("CL_{}", from_minus_1.at(-1 - code));
  if (code <= -30 && code >= -72) return fmt::format("CL_{}", from_minus_30.at(-30 - code));
  if (code == CL_PLATFORM_NOT_FOUND_KHR) return "CL_PLATFORM_NOT_FOUND_KHR";
  return fmt::format("error {}", code);
}

std::string describe(const cl::Error& error) {
  return fmt::format("{} returned {}", error.what(), error_name(error.err()));
}

bool is_out_of_memory(const cl::Error& error) {
  const cl_int code = error.err();
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
         code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE;
}

bool has_extension(const cl::Device& device, std::string_view name) {
  const std::string extensions = fmt::format(" {} ", device.getInfo<CL_DEVICE_EXTENSIONS>().c_str());
  return extensions.find(fmt::format(" {} ", name)) != std::string::npos;
}

}  // namespace gpuvet::opencl
