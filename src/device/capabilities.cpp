#include "device/capabilities.hpp"

#include "base/text.hpp"

namespace gpuvet {
namespace {

std::uint32_t compute_capability(const cl::Device& device) {
  constexpr cl_device_info major = 0x4000;
  constexpr cl_device_info minor = 0x4001;
  const auto digit = [&](cl_device_info query) {
    return opencl::extension_info<cl_uint>(device, "cl_nv_device_attribute_query", query).value_or(0);
  };
  return 10 * digit(major) + digit(minor);
}

InstructionSet intel_instruction_set(const cl::Device& device) {
  constexpr cl_device_info sub_group_sizes = 0x4108;
  const auto sizes = opencl::extension_info<std::array<std::size_t, 8>>(
      device, "cl_intel_required_subgroup_size", sub_group_sizes);
  return sizes && std::ranges::count(*sizes, 8) > 0 ? InstructionSet::xmx8 : InstructionSet::xmx16;
}

// AMD's own driver calls a card by its instruction set, as in "gfx942:sramecc+:xnack-".
InstructionSet instruction_set_by_name(const std::string& name) {
  using enum InstructionSet;
  for (const auto& [start, set] : {std::pair{"gfx908", cdna1},
                                   {"gfx90a", cdna2},
                                   {"gfx94", cdna3},
                                   {"gfx950", cdna4},
                                   {"gfx11", rdna3},
                                   {"gfx120", rdna4},
                                   {"gfx", amd}}) {
    if (name.starts_with(start)) return set;
  }
  return portable;
}

// Rusticl says of every device that its local memory is ordinary memory.
bool works_like_a_cpu(const cl::Device& device) {
  if (cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>() == "rusticl") {
    return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) == 0;
  }
  return device.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>() != CL_LOCAL;
}

}  // namespace

Capabilities Capabilities::of(const cl::Device& device) {
  const std::vector<std::string> listed = split(device.getInfo<CL_DEVICE_EXTENSIONS>().c_str(), ' ');
  const cl_device_fp_config fp32 = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
  Capabilities found{.sm = compute_capability(device),
                     .extensions = {listed.begin(), listed.end()},
                     .images = device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != 0,
                     .keeps_subnormals = (fp32 & CL_FP_DENORM) != 0,
                     .rounds_to_nearest = (fp32 & CL_FP_ROUND_TO_NEAREST) != 0,
                     .unified_memory = device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != 0,
                     .narrow_addresses = device.getInfo<CL_DEVICE_ADDRESS_BITS>() == 32,
                     .runs_items_in_turn = works_like_a_cpu(device),
                     .largest_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                     .local_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()};
  if (found.sm > 0) {
    found.instruction_set = InstructionSet::ptx;
  } else if (found.has("cl_intel_subgroup_matrix_multiply_accumulate")) {
    found.instruction_set = intel_instruction_set(device);
  } else {
    found.instruction_set = instruction_set_by_name(device.getInfo<CL_DEVICE_NAME>());
  }
  return found;
}

std::uint32_t Capabilities::xmx_width() const {
  if (instruction_set == InstructionSet::xmx8) return 8;
  return instruction_set == InstructionSet::xmx16 ? 16 : 0;
}

std::uint32_t Capabilities::warp_slots() const {
  if (sm == 75) return 32;
  return sm <= 80 || (sm >= 90 && sm < 110) ? 64 : 48;
}

std::uint64_t Capabilities::unstated_local_bytes() const {
  if (sm < 70) return 0;
  if (sm < 75) return 96 * kib;
  if (sm < 80) return 64 * kib;
  if (sm == 80 || sm == 87) return 163 * kib;
  return sm >= 90 && sm < 120 ? 227 * kib : 99 * kib;
}

}  // namespace gpuvet
