// The free functions of memtestCL's header.
#include <map>
#include <span>
#include <thread>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "device/opencl/cl.hpp"
// After the engine's headers, which choose the OpenCL version.
#include "gpuvet/compat/memtestCL_core.h"

namespace {

// CL_INVALID_ARG_SIZE becomes "Invalid argument size", which is how memtestCL's users know it.
std::string in_words(const std::string& name) {
  const std::map<std::string, std::string> spelled_out{
      {"arg", "argument"}, {"args", "arguments"}, {"gl", "OpenGL"},  {"info", "information"},
      {"mem", "memory"},   {"mip", "mip-map"},    {"ptr", "pointer"}};
  std::vector<std::string> words = gpuvet::split(gpuvet::to_lower(name.substr(3)), '_');
  for (std::string& word : words) {
    if (const auto found = spelled_out.find(word); found != spelled_out.end()) word = found->second;
  }
  std::string text = gpuvet::join(words, " ");
  text[0] = name[3];
  return text;
}

cl_int flush_for(cl_event event, const cl_command_queue* given) {
  cl_command_queue queue = given != nullptr ? *given : nullptr;
  if (given == nullptr) {
    const cl_int error =
        clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, nullptr);
    if (error != CL_SUCCESS) return error;
  }
  return queue == nullptr ? CL_SUCCESS : clFlush(queue);  // a user event has no queue
}

}  // namespace

unsigned int getTimeMilliseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<unsigned int>(std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
}

const char* descriptionOfError(cl_int code) {
  // Never destroyed, since a destructor that runs at exit may ask.
  static const auto* const descriptions = [] {
    auto* all = new std::map<cl_int, std::string>{{CL_SUCCESS, "Success!"},
                                                  {CL_DEVICE_NOT_FOUND, "Device not found."},
                                                  {CL_BUILD_PROGRAM_FAILURE, "Program build failure"}};
    for (cl_int known = -2; known > -100; --known) {
      const std::string name = gpuvet::opencl::error_name(known);
      if (name.starts_with("CL_")) all->emplace(known, in_words(name));
    }
    return all;
  }();
  const auto found = descriptions->find(code);
  return found == descriptions->end() ? "Unknown" : found->second.c_str();
}

cl_int softwaitForEvents(cl_uint count, const cl_event* events, const cl_command_queue* queue,
                         unsigned sleep_ms, unsigned limit_ms) {
  if (count == 0 || events == nullptr) return CL_INVALID_VALUE;
  const gpuvet::Seconds deadline = gpuvet::monotonic_now() + std::chrono::milliseconds(limit_ms);
  cl_int outcome = CL_SUCCESS;
  for (cl_event event : std::span(events, count)) {
    if (const cl_int error = flush_for(event, queue); error != CL_SUCCESS) return error;
    cl_int state = CL_QUEUED;
    while (true) {
      const cl_int error =
          clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
      if (error != CL_SUCCESS) return error;
      if (state <= CL_COMPLETE) break;
      if (gpuvet::monotonic_now() > deadline) return CL_INVALID_VALUE;
      std::this_thread::sleep_for(std::chrono::milliseconds(sleep_ms));
    }
    clReleaseEvent(event);
    if (state != CL_COMPLETE) outcome = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  return outcome;
}
