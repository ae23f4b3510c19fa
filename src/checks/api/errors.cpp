// The codes that the specification gives for wrong reads and writes. Each case has one thing wrong, since
// the choice among several errors is the driver's. An invalid handle is only ever NULL: the loader follows
// any other pointer.

#include "analysis/causes.hpp"
#include "checks/api/cases.hpp"
#include "checks/api/probe.hpp"

namespace gpuvet::api {
namespace {

// Spoils the probe, and returns the code that it must then get.
using Spoil = std::function<cl_int(Probe&)>;

Spoil giving(cl_int code, void (*spoil)(Probe&)) {
  return [=](Probe& probe) {
    spoil(probe);
    return code;
  };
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

cl_int empty_region(Probe& probe) {
  probe.size_bytes = 0;
  return opencl_version(probe.device.handle()) >= 21 ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int forbid(Probe& probe, cl_mem_flags flags) {
  probe.buffer = cl::Buffer(probe.device.context(), flags, Probe::buffer_bytes);
  return CL_INVALID_OPERATION;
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
               CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

std::vector<std::pair<std::string, Spoil>> spoilers(Direction direction) {
  const bool reads = direction == Direction::read;
  const cl_mem_flags opposite = reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY;
  // clang-format off
  return {
      {"valid", giving(CL_SUCCESS, [](Probe& p) { p.events = {finished_event(p.device)}; })},
      {"null_queue", giving(CL_INVALID_COMMAND_QUEUE, [](Probe& p) { p.queue = cl::CommandQueue(); })},
      {"foreign_buffer",
       giving(CL_INVALID_CONTEXT, [](Probe& p) { p.buffer = p.foreign.allocate(Probe::buffer_bytes); })},
      {"foreign_event", giving(CL_INVALID_CONTEXT, [](Probe& p) { p.events = {finished_event(p.foreign)}; })},
      {"null_buffer", giving(CL_INVALID_MEM_OBJECT, [](Probe& p) { p.buffer = cl::Buffer(); })},
      {"bounds.size", giving(CL_INVALID_VALUE, [](Probe& p) { ++p.size_bytes; })},
      {"bounds.offset", giving(CL_INVALID_VALUE, [](Probe& p) { ++p.offset; })},
      {"bounds.end", giving(CL_INVALID_VALUE, [](Probe& p) { p.offset = std::exchange(p.size_bytes, 1); })},
      {"bounds.sub_buffer", giving(CL_INVALID_VALUE, [](Probe& p) { use_aligned_sub_buffer(p); ++p.size_bytes; })},
      {"bounds.overflow", giving(CL_INVALID_VALUE, overflow_offset)},
      {"null_pointer", giving(CL_INVALID_VALUE, [](Probe& p) { p.pointer = nullptr; })},
      {"zero_size", empty_region},
      {"wait_list.null", giving(CL_INVALID_EVENT_WAIT_LIST, [](Probe& p) { p.event_count = 1; })},
      {"wait_list.zero_count",
       giving(CL_INVALID_EVENT_WAIT_LIST, [](Probe& p) { p.events = {finished_event(p.device)}; p.event_count = 0; })},
      {"wait_list.null_event", giving(CL_INVALID_EVENT_WAIT_LIST, [](Probe& p) { p.events.emplace_back(); })},
      {reads ? "host_write_only" : "host_read_only", [=](Probe& p) { return forbid(p, opposite); }},
      {"host_no_access", [](Probe& p) { return forbid(p, CL_MEM_HOST_NO_ACCESS); }},
      {"misaligned_sub_buffer", giving(CL_MISALIGNED_SUB_BUFFER_OFFSET, misalign)},
      {"failed_event", giving(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, fail_event)},
  };
  // clang-format on
}

struct Misuse {
  std::string name;
  Direction direction;
  std::function<void(Probe&)> body;
};

std::vector<Misuse> misuses() {
  std::vector<Misuse> all{{"create.misaligned_sub_buffer", Direction::read, create_misaligned}};
  for (const Direction direction : {Direction::read, Direction::write}) {
    const bool reads = direction == Direction::read;
    for (const auto& spoiler : spoilers(direction)) {
      all.push_back({(reads ? "read." : "write.") + spoiler.first, direction,
                     [reads, spoil = spoiler.second](Probe& probe) {
                       const cl_int specified = spoil(probe);
                       require_code(reads ? "clEnqueueReadBuffer" : "clEnqueueWriteBuffer", probe.call(),
                                    specified);
                     }});
    }
  }
  return all;
}

// A failed event, or a wrong call that was accepted, may leave a context unusable. The cases therefore have
// one of their own, which is replaced after either.
void run_misuses(CheckContext& context) {
  const std::vector<Misuse> all = misuses();
  std::unique_ptr<opencl::Device> sound;
  context.each(all.size(), [&](std::uint64_t index) {
    const Misuse& misuse = all[index];
    run_alone(context, misuse.name, [&] {
      std::unique_ptr<opencl::Device> device = std::exchange(sound, nullptr);
      if (!device)
        device = std::make_unique<opencl::Device>(context.device().handle(), opencl::ProgramCache{});
      Probe probe(*device, context.device(), misuse.direction);
      misuse.body(probe);
      if (!probe.ruins_context) sound = std::move(device);
    });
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
