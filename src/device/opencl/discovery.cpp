#include "device/opencl/discovery.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "os/attribute.hpp"
#include "os/system.hpp"

namespace gpuvet::opencl {
namespace {

std::string tidy(const std::string& text) { return std::string(trim(text)); }

std::optional<std::string> uuid_of(const cl::Device& device) {
  using Bytes = std::array<cl_uchar, 16>;
  const auto bytes = extension_info<Bytes>(device, "cl_khr_device_uuid", CL_DEVICE_UUID_KHR);
  if (!bytes || *bytes == Bytes{}) return std::nullopt;
  std::string text;
  for (std::size_t index = 0; index < bytes->size(); ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) text += '-';
    text += fmt::format("{:02x}", (*bytes)[index]);
  }
  return text;
}

// AMD's record: a type (1 is PCIe), padding, then bus, slot and function in the last three bytes. The
// result has them as the kernel does, in 8, 5 and 3 bits.
std::optional<cl_uint> amd_location(const cl::Device& device) {
  constexpr cl_device_info topology = 0x4037;
  const auto record =
      extension_info<std::array<cl_uchar, 24>>(device, "cl_amd_device_attribute_query", topology);
  if (!record || (*record)[0] != 1) return std::nullopt;
  return (*record)[21] << 8 | (*record)[22] << 3 | (*record)[23];
}

// AMD's OpenCL gives no domain, but the kernel's topology for compute has it. The driver lists cards in the
// order of the kernel's nodes, and leaves out those whose files a cgroup denies. Nothing where cards in
// several domains have that location, and it cannot be told which this is.
std::optional<cl_uint> amd_domain(const cl::Device& device, cl_uint location) {
  std::vector<std::filesystem::path> nodes =
      os::list_folder(os::system_root() / "sys/class/kfd/kfd/topology/nodes");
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

std::optional<std::string> pci_address_of(const cl::Device& device) {
  const auto text = [](unsigned domain, unsigned bus, unsigned slot, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  };
  // Older headers lack its name.
  constexpr cl_device_info khr_pci_bus_info = 0x410F;
  if (const auto pci =
          extension_info<std::array<cl_uint, 4>>(device, "cl_khr_pci_bus_info", khr_pci_bus_info)) {
    return text((*pci)[0], (*pci)[1], (*pci)[2], (*pci)[3]);
  }
  const std::optional<cl_uint> location = amd_location(device);
  const std::optional<cl_uint> domain = location ? amd_domain(device, *location) : std::nullopt;
  if (!location || !domain) return std::nullopt;
  return text(*domain, *location >> 8, *location >> 3 & 31, *location & 7);
}

DeviceKind kind_of(cl_device_type type, const std::string& platform) {
  if (platform.find("FPGA Emulation") != std::string::npos)
    return DeviceKind::cpu;                                      // Intel's, which runs there
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return DeviceKind::cpu;  // simulators claim every type
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu : DeviceKind::accelerator;
}

}  // namespace

DeviceInfo describe_device(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const DeviceKind kind = kind_of(device.getInfo<CL_DEVICE_TYPE>(), platform.getInfo<CL_PLATFORM_NAME>());
  constexpr cl_device_info nv_integrated_memory = 0x4006;
  const bool integrated =
      device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != 0 ||
      extension_info<cl_bool>(device, "cl_nv_device_attribute_query", nv_integrated_memory).value_or(0) != 0;
  return {.name = tidy(device.getInfo<CL_DEVICE_NAME>()),
          .vendor = tidy(device.getInfo<CL_DEVICE_VENDOR>()),
          .kind = kind,
          .uuid = uuid_of(device),
          .pci = pci_address_of(device),
          .driver = tidy(device.getInfo<CL_DRIVER_VERSION>()),
          .platform = tidy(platform.getInfo<CL_PLATFORM_NAME>()),
          .opencl_version = tidy(device.getInfo<CL_DEVICE_VERSION>()),
          .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
          .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
          .buffer_limit_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
          .shares_host_memory = kind == DeviceKind::cpu || integrated,
          .ecc = device.getInfo<CL_DEVICE_ERROR_CORRECTION_SUPPORT>() != 0,
          .fp64 = has_extension(device, "cl_khr_fp64"),
          .images = device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != 0};
}

os::Adapter adapter_of(const cl::Device& device) {
  const bool has_luid =
      extension_info<cl_bool>(device, "cl_khr_device_uuid", CL_DEVICE_LUID_VALID_KHR).value_or(0) != 0;
  return {has_luid ? extension_info<std::array<cl_uchar, 8>>(device, "cl_khr_device_uuid", CL_DEVICE_LUID_KHR)
                   : std::nullopt,
          device.getInfo<CL_DEVICE_VENDOR_ID>()};
}

std::vector<cl::Platform> list_platforms() {
  std::vector<cl::Platform> platforms;
  cl_uint count = 0;
  const cl_int code = clGetPlatformIDs(0, nullptr, &count);
  if (code != CL_PLATFORM_NOT_FOUND_KHR) require_success(code, "clGetPlatformIDs");
  if (count > 0) cl::Platform::get(&platforms);
  return platforms;
}

std::vector<Discovered> list_devices(const std::vector<cl::Platform>& platforms) {
  std::vector<Discovered> found;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    try {
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    } catch (const cl::Error& error) {
      if (error.err() != CL_DEVICE_NOT_FOUND) throw;
    }
    for (const cl::Device& device : devices) {
      DeviceInfo info = describe_device(device);
      info.index = info.position = static_cast<std::uint32_t>(found.size());
      found.push_back({device, info});
    }
  }
  return found;
}

}  // namespace gpuvet::opencl
