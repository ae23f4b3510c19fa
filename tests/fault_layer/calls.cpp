// Any call can fail, block, be slow or crash.
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>

#include "layer.hpp"

namespace fault_layer {
namespace {

// Returns the error that the call is to give instead of running.
std::optional<cl_int> interfere(const char* call) {
  static std::mutex mutex;
  for (Rule& rule : rules()) {
    const std::string& kind = rule.kind();
    if (kind != "fail" && kind != "block" && kind != "crash" && kind != "trace") continue;
    {
      const std::lock_guard lock(mutex);
      if (!rule.is_active() || !rule.matches("call", call) || !rule.fires()) continue;
    }
    log(kind + " " + call);
    if (kind == "fail") return -static_cast<cl_int>(rule.number("code", -CL_OUT_OF_RESOURCES));
    if (kind == "block") std::this_thread::sleep_for(std::chrono::milliseconds(rule.number("ms", 3'600'000)));
    if (kind == "crash") {
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
    }
  }
  return std::nullopt;
}

template <auto Member, class Function>
struct Gate;

template <auto Member, class Result, class... Arguments>
struct Gate<Member, Result (*)(Arguments...)> {
  static inline Result (*inner)(Arguments...);
  static inline const char* name;

  static Result call(Arguments... arguments) {
    const std::tuple all{arguments...};
    if constexpr (std::is_same_v<Result, cl_context>) {
      if (std::get<2>(all) != nullptr) note_context(*std::get<2>(all));
    }
    const std::optional<cl_int> error = interfere(name);
    if (!error) return inner(arguments...);
    if constexpr (std::is_same_v<Result, cl_int>) {
      return *error;
    } else {
      if (cl_int* code = std::get<sizeof...(Arguments) - 1>(all)) *code = *error;
      return nullptr;
    }
  }
};

template <auto Member>
void gate(cl_icd_dispatch& table, const char* name) {
  using This = Gate<Member, std::remove_reference_t<decltype(table.*Member)>>;
  This::name = name;
  This::inner = table.*Member;
  table.*Member = This::call;
}

}  // namespace

// In api_faults.cpp. It wraps what is there.
void install_api_faults(cl_icd_dispatch& table);

void install_calls(cl_icd_dispatch& table) {
  install_api_faults(table);
#define GATE(call) gate<&cl_icd_dispatch::call>(table, #call)
  GATE(clGetPlatformIDs);
  GATE(clGetPlatformInfo);
  GATE(clGetDeviceIDs);
  GATE(clGetDeviceInfo);
  GATE(clCreateContext);
  GATE(clReleaseContext);
  GATE(clCreateCommandQueue);
  GATE(clReleaseCommandQueue);
  GATE(clCreateBuffer);
  GATE(clCreateSubBuffer);
  GATE(clCreateImage);
  GATE(clReleaseMemObject);
  GATE(clGetMemObjectInfo);
  GATE(clCreateProgramWithSource);
  GATE(clCreateProgramWithBinary);
  GATE(clBuildProgram);
  GATE(clGetProgramInfo);
  GATE(clGetProgramBuildInfo);
  GATE(clCreateKernel);
  GATE(clSetKernelArg);
  GATE(clGetKernelInfo);
  GATE(clGetKernelWorkGroupInfo);
  GATE(clWaitForEvents);
  GATE(clGetEventInfo);
  GATE(clGetEventProfilingInfo);
  GATE(clCreateUserEvent);
  GATE(clFlush);
  GATE(clFinish);
  GATE(clEnqueueReadBuffer);
  GATE(clEnqueueWriteBuffer);
  GATE(clEnqueueReadBufferRect);
  GATE(clEnqueueWriteBufferRect);
  GATE(clEnqueueCopyBuffer);
  GATE(clEnqueueCopyBufferRect);
  GATE(clEnqueueFillBuffer);
  GATE(clEnqueueMapBuffer);
  GATE(clEnqueueUnmapMemObject);
  GATE(clEnqueueNDRangeKernel);
  GATE(clEnqueueMarkerWithWaitList);
#undef GATE
}

}  // namespace fault_layer
