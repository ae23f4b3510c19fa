// Holds the device to what a `limits` rule makes it state, by refusing what a driver with those limits would.
#include <algorithm>
#include <functional>
#include <numeric>

#include "layer.hpp"

namespace fault_layer {
namespace {

cl_icd_dispatch& unlimited() {
  static cl_icd_dispatch table{};
  return table;
}

std::uint64_t limit_of(const std::string& key) {
  std::uint64_t least = UINT64_MAX;
  for (const Rule* rule : active_rules("limits")) least = std::min(least, rule->number(key, UINT64_MAX));
  return least;
}

std::uint64_t address_space() {
  const std::uint64_t bits = limit_of("address_bits");
  return bits < 64 ? 1ULL << bits : UINT64_MAX;
}

// The log lets a test see a refusal that the program took in its stride.
cl_int refusal(const std::string& key, cl_int code) {
  log("beyond " + key);
  return code;
}

cl_mem refused_object(const std::string& key, cl_int code, cl_int* error) {
  refusal(key, code);
  if (error != nullptr) *error = code;
  return nullptr;
}

cl_mem limited_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
  if (size > limit_of("buffer")) return refused_object("buffer", CL_INVALID_BUFFER_SIZE, error);
  std::uint64_t live = 0;
  for (const Buffer& buffer : large_buffers()) live += buffer.size_bytes;
  if (size >= address_space() - live)
    return refused_object("address_bits", CL_MEM_OBJECT_ALLOCATION_FAILURE, error);
  return unlimited().clCreateBuffer(context, flags, size, host, error);
}

cl_mem limited_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* error) {
  if (limit_of("images") == 0) return refused_object("images", CL_INVALID_OPERATION, error);
  if (std::max(shape->image_width, shape->image_height) > limit_of("image"))
    return refused_object("image", CL_INVALID_IMAGE_SIZE, error);
  return unlimited().clCreateImage(context, flags, format, shape, host, error);
}

cl_int limited_kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query,
                           size_t size, void* value, size_t* needed) {
  const cl_int code = unlimited().clGetKernelWorkGroupInfo(kernel, device, query, size, value, needed);
  if (code == CL_SUCCESS && value != nullptr && query == CL_KERNEL_WORK_GROUP_SIZE) {
    size_t& items = *static_cast<size_t*>(value);
    items = std::min<std::uint64_t>(items, limit_of("group"));
  }
  return code;
}

std::uint64_t local_bytes_of(cl_command_queue queue, cl_kernel kernel) {
  cl_device_id device = nullptr;
  cl_ulong bytes = 0;
  driver().clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(void*), &device, nullptr);
  driver().clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  return bytes;
}

cl_int limited_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                      cl_event* event) {
  const auto product = [&](const size_t* sizes) {
    return std::accumulate(sizes, sizes + dimensions, std::uint64_t{1}, std::multiplies());
  };
  if (local != nullptr && product(local) > limit_of("group"))
    return refusal("group", CL_INVALID_WORK_GROUP_SIZE);
  if (product(global) >= address_space()) return refusal("address_bits", CL_INVALID_GLOBAL_WORK_SIZE);
  if (limit_of("local") < UINT64_MAX && local_bytes_of(queue, kernel) > limit_of("local"))
    return refusal("local", CL_OUT_OF_RESOURCES);
  return unlimited().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                            wait_list, event);
}

// Macros that take from the language what the device lacks. A source that cannot need them gets none, which
// spares the driver a new build.
std::string narrowing_for(const std::string& source) {
  std::string text;
  if (limit_of("fp64") == 0 && source.find("double") != std::string::npos) {
    text += "#undef cl_khr_fp64\n";
    for (const char* name : {"double", "double2", "double3", "double4", "double8", "double16"})
      text.append("#define ").append(name).append(" the_device_has_no_fp64\n");
  }
  if (limit_of("images") == 0 && source.find("image2d_t") != std::string::npos)
    text += "#undef __IMAGE_SUPPORT__\n#define image2d_t the_device_has_no_images\n";
  if (limit_of("address_bits") == 32) {
    text += "#define size_t uint\n#define ptrdiff_t int\n";
    for (const std::string name :
         {"global_id", "global_size", "local_id", "local_size", "group_id", "num_groups"})
      text.append("#define get_").append(name).append("(d) ((uint)get_").append(name).append("(d))\n");
  }
  return text;
}

cl_program limited_program(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                           cl_int* error) {
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    const bool counted = lengths != nullptr && lengths[index] > 0;
    source += counted ? std::string(texts[index], lengths[index]) : texts[index];
  }
  source.insert(0, narrowing_for(source));
  const char* text = source.c_str();
  return unlimited().clCreateProgramWithSource(context, 1, &text, nullptr, error);
}

}  // namespace

void install_limits(cl_icd_dispatch& table) {
  const auto is_limits = [](const Rule& rule) { return rule.kind() == "limits"; };
  if (std::none_of(rules().begin(), rules().end(), is_limits)) return;
  unlimited() = table;
  table.clCreateBuffer = limited_buffer;
  table.clCreateImage = limited_image;
  table.clGetKernelWorkGroupInfo = limited_kernel_info;
  table.clEnqueueNDRangeKernel = limited_launch;
  table.clCreateProgramWithSource = limited_program;
}

}  // namespace fault_layer
