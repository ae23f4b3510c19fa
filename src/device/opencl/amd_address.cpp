#include "device/opencl/amd_address.hpp"

#include "os/attribute.hpp"
#include "os/system.hpp"

namespace gpuvet::opencl {

// AMD's record: a type (1 is PCIe), padding, then bus, slot and function in the last three bytes.
std::optional<cl_uint> amd_location(const cl::Device& device) {
  constexpr cl_device_info topology = 0x4037;
  const auto record =
      extension_info<std::array<cl_uchar, 24>>(device, "cl_amd_device_attribute_query", topology);
  if (!record || (*record)[0] != 1) return std::nullopt;
  return (*record)[21] << 8 | (*record)[22] << 3 | (*record)[23];
}

// The driver lists cards in the order of the kernel's nodes, and leaves out those whose files a cgroup
// denies.
std::optional<cl_uint> amd_domain(const cl::Device& device, const std::filesystem::path& root) {
  const std::optional<cl_uint> location = amd_location(device);
  std::vector<std::filesystem::path> nodes = os::list_folder(root / "sys/class/kfd/kfd/topology/nodes");
  std::ranges::sort(nodes, os::is_naturally_before, [](const auto& node) { return node.string(); });
  std::vector<cl_uint> domains;
  for (const std::filesystem::path& node : nodes) {
    const auto property = [&](const char* label) {
      return os::read_labelled(node / "properties", label).value_or(0);
    };
    if (property("simd_count ") > 0 && (property("location_id ") & 0xffff) == location) {
      domains.push_back(static_cast<cl_uint>(property("domain ")));
    }
  }
  if (domains.empty()) return 0;
  if (std::equal(domains.begin() + 1, domains.end(), domains.begin())) return domains.front();

  std::vector<cl::Device> alike;
  cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getDevices(CL_DEVICE_TYPE_ALL, &alike);
  std::erase_if(alike, [&](const cl::Device& other) { return amd_location(other) != location; });
  const bool in_order =
      std::ranges::is_sorted(split(os::variable("ROCR_VISIBLE_DEVICES"), ','), os::is_naturally_before) &&
      os::variable("ROCR_VISIBLE_DEVICES").find("GPU-") == std::string::npos;
  if (alike.size() != domains.size() || !in_order) return std::nullopt;
  return domains.at(std::ranges::find(alike, device) - alike.begin());
}

}  // namespace gpuvet::opencl
