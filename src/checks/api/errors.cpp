// The codes that the specification gives for wrong reads and writes. Each case has one thing wrong, since
// the choice among several errors is the driver's. An invalid handle is only ever NULL: the loader follows
// any other pointer.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "checks/api/cases.hpp"

namespace gpuvet::api {
namespace {

// A blocking read or write that is valid until a case spoils one of its arguments.
struct Probe {
  // Short of a round number, so that an overrun which the driver allows stays in its padding.
  static constexpr std::size_t buffer_bytes = 500;

  const opencl::Device& device;   // in a context that the probe may ruin
  const opencl::Device& foreign;  // the same in another context
  cl_int specified;               // the code that the call must get
  Bytes host = Bytes(2 * buffer_bytes);

  cl::CommandQueue queue = device.queue();
  cl::Buffer parent;  // where `buffer` is a sub-buffer
  cl::Buffer buffer = device.allocate(buffer_bytes);
  std::size_t offset = 0;
  std::size_t size_bytes = buffer_bytes;
  void* pointer = host.data();
  std::vector<cl::Event> events;       // none makes the list NULL
  std::optional<cl_uint> event_count;  // where it is not to be theirs
  bool ruins_context = false;          // perhaps, even where the driver gives the right code
};

void require_code(const char* call, cl_int returned, cl_int specified) {
  if (returned == specified) return;
  throw Failure(cause::api_deviation,
                fmt::format("{} returned {}, not {}", call, opencl::error_name(returned),
                            opencl::error_name(specified)));
}

template <class Enqueue>
void try_transfer(const char* call, Enqueue enqueue, const Probe& probe) {
  const auto handles = transformed(probe.events, [](const cl::Event& event) { return event(); });
  const cl_uint count = probe.event_count.value_or(static_cast<cl_uint>(handles.size()));
  const cl_int returned = enqueue(probe.queue(), probe.buffer(), CL_TRUE, probe.offset, probe.size_bytes,
                                  probe.pointer, count, handles.empty() ? nullptr : handles.data(), nullptr);
  require_code(call, returned, probe.specified);
}

cl::Event finished_event(const opencl::Device& device) {
  cl::Event marker;
  device.queue().enqueueMarkerWithWaitList(nullptr, &marker);
  device.wait(marker);
  return marker;
}

// Returns clCreateSubBuffer's code. The parent has room on both sides.
cl_int use_sub_buffer(Probe& probe, const cl::Context& context, std::size_t origin) {
  probe.parent = cl::Buffer(context, CL_MEM_READ_WRITE, origin + 2 * Probe::buffer_bytes);
  const cl_buffer_region region{origin, Probe::buffer_bytes};
  cl_int code = CL_SUCCESS;
  probe.buffer =
      cl::Buffer(clCreateSubBuffer(probe.parent(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code));
  return code;
}

void use_aligned_sub_buffer(Probe& probe) {
  opencl::require_success(
      use_sub_buffer(probe, probe.device.context(), alignment_bytes(probe.device.handle())),
      "clCreateSubBuffer");
}

// On a sub-buffer, so that a driver whose sum wraps round touches only the parent.
void overflow_offset(Probe& probe) {
  use_aligned_sub_buffer(probe);
  probe.offset = std::numeric_limits<std::size_t>::max() - 3;
  probe.size_bytes = 8;
}

// It is allowed from OpenCL 2.1 on.
void empty_region(Probe& probe) {
  const std::string version = probe.device.handle().getInfo<CL_DEVICE_VERSION>();
  int major = 0;
  int minor = 0;
  if (std::sscanf(version.c_str(), "OpenCL %1d.%1d", &major, &minor) != 2) {
    throw Unsupported("the device does not state its OpenCL version");
  }
  probe.size_bytes = 0;
  if (10 * major + minor >= 21) probe.specified = CL_SUCCESS;
}

void forbid(Probe& probe, cl_mem_flags flags) {
  probe.buffer = cl::Buffer(probe.device.context(), flags, Probe::buffer_bytes);
}

void fail_event(Probe& probe) {
  cl::UserEvent event(probe.device.context());
  event.setStatus(-1);
  probe.events = {event};
  probe.ruins_context = true;
}

// Such a sub-buffer can exist only where another device of the context is content with less.
void misalign(Probe& probe) {
  const cl::Device& own = probe.device.handle();
  for (const cl::Device& other : platform_devices(own)) {
    if (alignment_bytes(other) >= alignment_bytes(own)) continue;
    cl::Context context;
    try {
      context = cl::Context(std::vector{own, other});
    } catch (const cl::Error& error) {
      throw Unsupported("the other device could not be opened: " + opencl::describe(error));
    }
    probe.queue = cl::CommandQueue(context, own);
    return require_code("clCreateSubBuffer", use_sub_buffer(probe, context, alignment_bytes(other)),
                        CL_SUCCESS);
  }
  throw Unsupported("no device of the platform has a smaller alignment");
}

void create_misaligned(Probe& probe) {
  const std::size_t alignment = alignment_bytes(probe.device.handle());
  if (alignment == 1) throw Unsupported("every offset is aligned");
  require_code("clCreateSubBuffer", use_sub_buffer(probe, probe.device.context(), alignment / 2),
               probe.specified);
}

struct Misuse {
  std::string name;
  cl_int specified;
  std::function<void(Probe&)> body;
};

// Each of these only spoils the probe.
std::vector<Misuse> spoilers(bool reads) {
  const cl_mem_flags opposite = reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY;
  // clang-format off
  return {
      {"valid", CL_SUCCESS, [](Probe& p) { p.events = {finished_event(p.device)}; }},
      {"null_queue", CL_INVALID_COMMAND_QUEUE, [](Probe& p) { p.queue = cl::CommandQueue(); }},
      {"foreign_buffer", CL_INVALID_CONTEXT, [](Probe& p) { p.buffer = p.foreign.allocate(Probe::buffer_bytes); }},
      {"foreign_event", CL_INVALID_CONTEXT, [](Probe& p) { p.events = {finished_event(p.foreign)}; }},
      {"null_buffer", CL_INVALID_MEM_OBJECT, [](Probe& p) { p.buffer = cl::Buffer(); }},
      {"bounds.size", CL_INVALID_VALUE, [](Probe& p) { ++p.size_bytes; }},
      {"bounds.offset", CL_INVALID_VALUE, [](Probe& p) { ++p.offset; }},
      {"bounds.end", CL_INVALID_VALUE, [](Probe& p) { p.offset = std::exchange(p.size_bytes, 1); }},
      {"bounds.sub_buffer", CL_INVALID_VALUE, [](Probe& p) { use_aligned_sub_buffer(p); ++p.size_bytes; }},
      {"bounds.overflow", CL_INVALID_VALUE, overflow_offset},
      {"null_pointer", CL_INVALID_VALUE, [](Probe& p) { p.pointer = nullptr; }},
      {"zero_size", CL_INVALID_VALUE, empty_region},
      {"wait_list.null", CL_INVALID_EVENT_WAIT_LIST, [](Probe& p) { p.event_count = 1; }},
      {"wait_list.zero_count", CL_INVALID_EVENT_WAIT_LIST,
       [](Probe& p) { p.events = {finished_event(p.device)}; p.event_count = 0; }},
      {"wait_list.null_event", CL_INVALID_EVENT_WAIT_LIST, [](Probe& p) { p.events.emplace_back(); }},
      {reads ? "host_write_only" : "host_read_only", CL_INVALID_OPERATION, [=](Probe& p) { forbid(p, opposite); }},
      {"host_no_access", CL_INVALID_OPERATION, [](Probe& p) { forbid(p, CL_MEM_HOST_NO_ACCESS); }},
      {"misaligned_sub_buffer", CL_MISALIGNED_SUB_BUFFER_OFFSET, misalign},
      {"failed_event", CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, fail_event},
  };
  // clang-format on
}

std::vector<Misuse> misuses() {
  std::vector<Misuse> all{
      {"create.misaligned_sub_buffer", CL_MISALIGNED_SUB_BUFFER_OFFSET, create_misaligned}};
  for (const bool reads : {true, false}) {
    for (const Misuse& spoiler : spoilers(reads)) {
      const auto body = [=](Probe& probe) {
        spoiler.body(probe);
        reads ? try_transfer("clEnqueueReadBuffer", clEnqueueReadBuffer, probe)
              : try_transfer("clEnqueueWriteBuffer", clEnqueueWriteBuffer, probe);
      };
      all.push_back({(reads ? "read." : "write.") + spoiler.name, spoiler.specified, body});
    }
  }
  return all;
}

// A failed event, or a wrong call that was accepted, may leave a context unusable. The cases therefore have
// one of their own, which is replaced after either.
void run_misuses(CheckContext& context) {
  const std::vector<Misuse> all = misuses();
  std::unique_ptr<opencl::Device> sound;
  run_cases(context, [&](std::size_t index) {
    std::unique_ptr<opencl::Device> device = std::exchange(sound, nullptr);
    if (!device) device = std::make_unique<opencl::Device>(context.device().handle(), opencl::ProgramCache{});
    Probe probe{*device, context.device(), all[index].specified};
    device->write(probe.buffer, 0, probe.size_bytes, probe.pointer);
    all[index].body(probe);
    if (!probe.ruins_context) sound = std::move(device);
  });
}

}  // namespace

Check errors_check() {
  return {
      .name = "api.errors",
      .summary = "the specified error code for each wrong read and write; judges the driver, not the card",
      .levels = no_level,
      .seconds = {3, 3, 3},
      .run = run_misuses,
      .cases = [] { return transformed(misuses(), &Misuse::name); },
      .case_cause = cause::api_deviation};
}

}  // namespace gpuvet::api
