// Faults of the buffer interface: wrong bytes, wrong error codes and wrong claims.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "layer.hpp"

namespace fault_layer {
namespace {

Rule* rule_for_call(const std::string& kind, const char* call) {
  for (Rule* rule : active_rules(kind)) {
    if (!rule->matches("call", call) || !rule->fires()) continue;
    log(kind + " " + call);
    return rule;
  }
  return nullptr;
}

void smudge_host(cl_command_queue queue, const void* pointer, std::size_t offset) {
  driver().clFinish(queue);
  static_cast<unsigned char*>(const_cast<void*>(pointer))[offset] ^= 1;
}

// By copies, which the buffer's host-access flags cannot forbid. A byte beyond its end is left alone.
void smudge_buffer(cl_command_queue queue, cl_mem buffer, std::size_t offset) {
  cl_context context = nullptr;
  driver().clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(void*), &context, nullptr);
  cl_mem between = driver().clCreateBuffer(context, CL_MEM_READ_WRITE, 1, nullptr, nullptr);
  if (driver().clEnqueueCopyBuffer(queue, buffer, between, offset, 0, 1, 0, nullptr, nullptr) == CL_SUCCESS) {
    unsigned char byte = 0;
    driver().clEnqueueReadBuffer(queue, between, CL_TRUE, 0, 1, &byte, 0, nullptr, nullptr);
    byte ^= 1;
    driver().clEnqueueWriteBuffer(queue, between, CL_TRUE, 0, 1, &byte, 0, nullptr, nullptr);
    driver().clEnqueueCopyBuffer(queue, between, buffer, 0, offset, 1, 0, nullptr, nullptr);
  }
  driver().clFinish(queue);
  driver().clReleaseMemObject(between);
}

// Lets `Smudge` act on a call's arguments once it has succeeded, and `recode` change its result.
template <auto Member, class Function>
struct Tamper;

template <auto Member, class... Arguments>
struct Tamper<Member, cl_int (*)(Arguments...)> {
  static inline cl_int (*inner)(Arguments...);
  static inline const char* name;
  static inline void (*smudge)(const Rule&, const std::tuple<Arguments...>&);

  static cl_int call(Arguments... arguments) {
    const cl_int code = inner(arguments...);
    if (code != CL_SUCCESS) {
      const Rule* rule = rule_for_call("recode", name);
      return rule != nullptr ? -static_cast<cl_int>(rule->number("code", 0)) : code;
    }
    if (const Rule* rule = rule_for_call("smudge", name)) smudge(*rule, {arguments...});
    return code;
  }
};

template <auto Member, class Smudge>
void tamper(cl_icd_dispatch& table, const char* name, Smudge smudge) {
  using This = Tamper<Member, std::remove_reference_t<decltype(table.*Member)>>;
  This::name = name;
  This::smudge = smudge;
  This::inner = table.*Member;
  table.*Member = This::call;
}

std::size_t smudged_byte(const Rule& rule, std::size_t size) {
  return rule.number("beyond", 0) != 0 ? size : 0;
}

void install_smudges(cl_icd_dispatch& table) {
  using std::get;
#define TAMPER(call, ...)                      \
  tamper<&cl_icd_dispatch::call>(table, #call, \
                                 []([[maybe_unused]] const Rule& rule, const auto& a) { __VA_ARGS__; })
  TAMPER(clEnqueueReadBuffer, smudge_host(get<0>(a), get<5>(a), smudged_byte(rule, get<4>(a))));
  TAMPER(clEnqueueWriteBuffer,
         smudge_buffer(get<0>(a), get<1>(a), get<3>(a) + smudged_byte(rule, get<4>(a))));
  TAMPER(clEnqueueCopyBuffer, smudge_buffer(get<0>(a), get<2>(a), get<4>(a) + smudged_byte(rule, get<5>(a))));
  TAMPER(clEnqueueFillBuffer, smudge_buffer(get<0>(a), get<1>(a), get<4>(a) + smudged_byte(rule, get<5>(a))));
  TAMPER(clEnqueueReadBufferRect, smudge_host(get<0>(a), get<10>(a), 0));
  TAMPER(clEnqueueWriteBufferRect, smudge_buffer(get<0>(a), get<1>(a), 0));
  TAMPER(clEnqueueCopyBufferRect, smudge_buffer(get<0>(a), get<2>(a), 0));
  TAMPER(clEnqueueUnmapMemObject, smudge_buffer(get<0>(a), get<1>(a), 0));
#undef TAMPER
}

void install_smudged_maps(cl_icd_dispatch& table) {
  static const auto inner = table.clEnqueueMapBuffer;
  table.clEnqueueMapBuffer = [](cl_command_queue queue, auto... arguments) {
    void* pointer = inner(queue, arguments...);
    if (pointer != nullptr && rule_for_call("smudge", "clEnqueueMapBuffer") != nullptr)
      smudge_host(queue, pointer, 0);
    return pointer;
  };
}

bool leads_its_platform(cl_device_id device) {
  cl_platform_id platform = nullptr;
  cl_device_id first = nullptr;
  driver().clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(void*), &platform, nullptr);
  driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
  return device == first;
}

void install_claims(cl_icd_dispatch& table) {
  static const auto inner = table.clGetDeviceInfo;
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info query, size_t size, void* value,
                             size_t* needed) {
    const cl_int code = inner(device, query, size, value, needed);
    if (code != CL_SUCCESS || value == nullptr) return code;
    for (const Rule* rule : active_rules("claim")) {
      if (query == CL_DEVICE_VERSION)
        rule->text("version").copy(static_cast<char*>(value) + std::strlen("OpenCL "), 3);
      if (query == CL_DEVICE_MEM_BASE_ADDR_ALIGN && leads_its_platform(device)) {
        *static_cast<cl_uint*>(value) *= static_cast<cl_uint>(rule->number("alignment", 1));
      }
    }
    return code;
  };
}

}  // namespace

void install_api_faults(cl_icd_dispatch& table) {
  install_smudges(table);
  install_smudged_maps(table);
  install_claims(table);
}

}  // namespace fault_layer
