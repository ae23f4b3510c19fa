// Makes the device describe itself as another: a GPU, or one with other limits.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <set>

#include "layer.hpp"

namespace fault_layer {
namespace {

using Answer = std::optional<std::string>;  // the bytes of a query's result

template <class Type>
std::string bytes_of(Type value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string real_text(cl_device_id device, cl_device_info query) {
  std::vector<char> text(1 << 16);
  driver().clGetDeviceInfo(device, query, text.size(), text.data(), nullptr);
  return text.data();
}

std::array<cl_device_id, 64> siblings_of(cl_device_id device) {
  cl_platform_id platform = nullptr;
  std::array<cl_device_id, 64> devices{};
  driver().clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(void*), &platform, nullptr);
  driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
  return devices;
}

int position_of(cl_device_id device) {
  const std::array<cl_device_id, 64> devices = siblings_of(device);
  return static_cast<int>(std::find(devices.begin(), devices.end(), device) - devices.begin());
}

Answer as_gpu(const Rule& rule, cl_device_id device, cl_device_info query) {
  const auto number = static_cast<cl_uchar>(position_of(device) + 1);
  const std::uint64_t memory = rule.number("memory", 32 << 20);
  switch (query) {
    case CL_DEVICE_VENDOR:
      return rule.has("vendor") ? Answer(rule.text("vendor") + '\0') : std::nullopt;
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return rule.number("own_local", 0) != 0 ? Answer(bytes_of<cl_device_local_mem_type>(CL_LOCAL))
                                              : std::nullopt;
    case CL_DEVICE_TYPE:
      return bytes_of<cl_device_type>(rule.has("accelerator") ? CL_DEVICE_TYPE_ACCELERATOR
                                                              : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID:
      return bytes_of(static_cast<cl_uint>(rule.number("vendor_id", 0)));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return bytes_of(std::array<size_t, 2>{rule.number("xmx", 16), 32});
    case CL_DEVICE_INTEGRATED_MEMORY_NV:
      return bytes_of(static_cast<cl_bool>(rule.number("integrated", 0)));
    case CL_DEVICE_TOPOLOGY_AMD: {
      const std::uint64_t location = rule.number("location", 0);
      std::array<cl_uchar, 24> record{rule.has("location")};
      record[21] = location >> 8;
      record[22] = location >> 3 & 31;
      record[23] = location & 7;
      return bytes_of(record);
    }
    case CL_DEVICE_NAME:
      return rule.text("name", "Mock GPU") + '\0';
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return bytes_of<cl_ulong>(memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return bytes_of<cl_ulong>(rule.number("buffer", memory / 4));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return bytes_of(static_cast<cl_bool>(rule.number("shared", 0)));
    case CL_DEVICE_UUID_KHR:
      return std::string(16, static_cast<char>(0x11 * number));
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      return bytes_of(std::array<cl_uint, 4>{0, 0xf0U + number, 0, 0});
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV:
      return bytes_of(static_cast<cl_bool>(rule.number("display", 0)));
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
      return bytes_of(static_cast<cl_uint>(rule.number("sm", 0) / 10));
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
      return bytes_of(static_cast<cl_uint>(rule.number("sm", 0) % 10));
    case CL_DEVICE_GLOBAL_FREE_MEMORY_AMD:
      return bytes_of(std::array<size_t, 2>{rule.number("free", 0) / 1024, 0});
    default:
      return std::nullopt;
  }
}

Answer as_limited(const Rule& rule, cl_device_info query) {
  if (query == CL_DEVICE_MAX_MEM_ALLOC_SIZE && rule.has("buffer"))
    return bytes_of<cl_ulong>(rule.number("buffer", 0));
  if (query == CL_DEVICE_LOCAL_MEM_SIZE && rule.has("local"))
    return bytes_of<cl_ulong>(rule.number("local", 0));
  if (query == CL_DEVICE_MAX_WORK_GROUP_SIZE && rule.has("group"))
    return bytes_of<size_t>(rule.number("group", 0));
  if (query == CL_DEVICE_MAX_WORK_ITEM_SIZES && rule.has("group")) {
    const size_t size = rule.number("group", 0);
    return bytes_of(std::array{size, size, size});
  }
  if (query == CL_DEVICE_ADDRESS_BITS && rule.has("address_bits"))
    return bytes_of(static_cast<cl_uint>(rule.number("address_bits", 0)));
  if (query == CL_DEVICE_DOUBLE_FP_CONFIG && rule.number("fp64", 1) == 0)
    return bytes_of<cl_device_fp_config>(0);
  if (query == CL_DEVICE_IMAGE_SUPPORT && rule.number("images", 1) == 0) return bytes_of<cl_bool>(CL_FALSE);
  if ((query == CL_DEVICE_IMAGE2D_MAX_WIDTH || query == CL_DEVICE_IMAGE2D_MAX_HEIGHT) && rule.has("image")) {
    return bytes_of<size_t>(rule.number("image", 0));
  }
  return std::nullopt;
}

void edit_text(const Rule& rule, cl_device_info query, std::string& text) {
  if (query == CL_DRIVER_VERSION) {
    // So that no program cache takes this compiler for the real one.
    if (std::set<std::string>{"nobuild", "miscompile", "units", "defect", "emulate", "channels"}.contains(
            rule.kind())) {
      text += "+" + std::to_string(std::hash<std::string>{}(rule.written()));
    }
    for (const char* key : {"fp64", "images", "address_bits"}) {
      if (rule.kind() == "limits" && rule.has(key)) text.append("+").append(key).append(rule.text(key));
    }
  } else if (rule.kind() == "peers") {
    text += " cl_amd_copy_buffer_p2p";
  } else if (rule.kind() == "gpu") {
    text +=
        rule.has("location") ? " cl_amd_device_attribute_query" : " cl_khr_device_uuid cl_khr_pci_bus_info";
    if (rule.has("xmx"))
      text += " cl_intel_subgroup_matrix_multiply_accumulate cl_intel_required_subgroup_size";
    if (rule.has("display") || rule.has("sm")) text += " cl_nv_device_attribute_query";
    if (rule.has("free")) text += " cl_amd_device_attribute_query";
  } else if (rule.kind() == "limits" && rule.number("fp64", 1) == 0) {
    text.erase(text.find("cl_khr_fp64"), std::strlen("cl_khr_fp64"));
  }
}

Answer answer_for(cl_device_id device, cl_device_info query) {
  const bool is_text = query == CL_DEVICE_EXTENSIONS || query == CL_DRIVER_VERSION;
  Answer answer = is_text ? Answer(real_text(device, query)) : std::nullopt;
  for (const Rule& rule : rules()) {
    if (!rule.is_for(position_of(device))) continue;
    if (is_text) edit_text(rule, query, *answer);
    const Answer other = rule.kind() == "gpu"      ? as_gpu(rule, device, query)
                         : rule.kind() == "limits" ? as_limited(rule, query)
                                                   : std::nullopt;
    if (other) answer = other;
    constexpr cl_device_info amd_peers = 0x4089;
    if (rule.kind() == "peers" && query == amd_peers) answer = bytes_of(siblings_of(device));
  }
  return is_text ? *answer + '\0' : answer;
}

cl_int give(const std::string& answer, size_t size, void* value, size_t* needed) {
  if (value != nullptr && size < answer.size()) return CL_INVALID_VALUE;
  if (value != nullptr) std::copy(answer.begin(), answer.end(), static_cast<char*>(value));
  if (needed != nullptr) *needed = answer.size();
  return CL_SUCCESS;
}

}  // namespace

// In limits.cpp. It wraps what is there.
void install_limits(cl_icd_dispatch& table);

void install_identity(cl_icd_dispatch& table) {
  install_limits(table);
  table.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info query, size_t size, void* value,
                                     size_t* needed) {
    const cl_int code = driver().clGetEventProfilingInfo(event, query, size, value, needed);
    if (code == CL_SUCCESS && value != nullptr && !active_rules("clockless").empty())
      *static_cast<cl_ulong*>(value) = query - CL_PROFILING_COMMAND_QUEUED;
    return code;
  };
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info query, size_t size, void* value,
                             size_t* needed) {
    const Answer answer = answer_for(device, query);
    if (!answer) return driver().clGetDeviceInfo(device, query, size, value, needed);
    return give(*answer, size, value, needed);
  };
  table.clGetPlatformInfo = [](cl_platform_id platform, cl_platform_info query, size_t size, void* value,
                               size_t* needed) {
    for (const Rule& rule : rules()) {
      if (query == CL_PLATFORM_NAME && rule.has("platform"))
        return give(rule.text("platform") + '\0', size, value, needed);
    }
    return driver().clGetPlatformInfo(platform, query, size, value, needed);
  };
}

void note_context(cl_device_id device) {
  if (current_device() < 0) current_device() = position_of(device);
}

}  // namespace fault_layer
