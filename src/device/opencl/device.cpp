#include "device/opencl/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "device/opencl/discovery.hpp"
#include "os/system.hpp"

namespace gpuvet::opencl {

Device::Device(const cl::Device& device, ProgramCache cache, const cl::Context& context)
    : device_(device),
      info_(describe_device(device)),
      capabilities_(Capabilities::of(device)),
      context_(context() != nullptr ? context : cl::Context(device)),
      queue_(context_, device_, CL_QUEUE_PROFILING_ENABLE),
      programs_(std::make_shared<Programs>(context_, device_, std::move(cache))) {}

Device Device::with_own_queue() const {
  Device other = *this;
  other.queue_ = {context_, device_, CL_QUEUE_PROFILING_ENABLE};
  return other;
}

void Device::supervise(Seconds hang_timeout, std::function<void(Activity)> observer) {
  hang_timeout_ = hang_timeout;
  observer_ = std::move(observer);
}

cl::Program Device::build(const Source& source) {
  observer_(Activity::build);
  try {
    cl::Program program = programs_->get(source);
    observer_(Activity::device);
    return program;
  } catch (...) {
    observer_(Activity::device);
    throw;
  }
}

// Polls, because clWaitForEvents has no limit and NVIDIA's spins. Naps of 1% of the time waited so far lose
// half a percent on average.
void Device::wait(const cl::Event& event) const {
  constexpr Seconds shortest_nap{10e-6};
  constexpr Seconds longest_nap{2e-3};
  constexpr Seconds longest_counted{0.25};  // a longer gap means that the process was suspended
  queue_.flush();
  Seconds waited{0};
  for (Seconds before = monotonic_now();;) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status == CL_COMPLETE) break;
    if (status < 0) throw cl::Error(status, "a queued command");
    if (waited > hang_timeout_)
      throw DeviceHung(fmt::format("no progress for {}", format_time(hang_timeout_)));
    os::nap(std::clamp(waited / 100, shortest_nap, longest_nap));
    const Seconds now = monotonic_now();
    waited += std::min(now - before, longest_counted);
    before = now;
  }
  if (pacer_.is_on()) pacer_.charge(waited);
  observer_(Activity::device);
}

void Device::finish() const {
  cl::Event marker;
  queue_.enqueueMarkerWithWaitList(nullptr, &marker);
  wait(marker);
}

void Device::read(const cl::Buffer& buffer, std::uint64_t offset, std::uint64_t size_bytes, void* to) const {
  finish();
  queue_.enqueueReadBuffer(buffer, CL_TRUE, offset, size_bytes, to);
}

void Device::write(const cl::Buffer& buffer, std::uint64_t offset, std::uint64_t size_bytes,
                   const void* from) const {
  finish();
  queue_.enqueueWriteBuffer(buffer, CL_TRUE, offset, size_bytes, from);
}

// Intel's newer cards compress buffers, so that a constant pattern would hardly reach memory. Its older
// drivers refuse the flag.
cl::Buffer Device::allocate(std::uint64_t size_bytes) const {
  constexpr cl_mem_flags intel_uncompressed = 1 << 22;
  if (maker_of(info_) == Maker::intel && info_.kind == DeviceKind::gpu) {
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(
        clCreateBuffer(context_(), CL_MEM_READ_WRITE | intel_uncompressed, size_bytes, nullptr, &code));
    if (code != CL_INVALID_VALUE) {
      require_success(code, "clCreateBuffer");
      return buffer;
    }
  }
  return {context_, CL_MEM_READ_WRITE, size_bytes};
}

std::size_t Device::group_size(const cl::Kernel& kernel, std::size_t wanted) const {
  return std::bit_floor(std::min({wanted, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_),
                                  device_.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)}));
}

std::optional<Seconds> device_time(const cl::Event& first, const cl::Event& last) {
  const cl_ulong start = first.getProfilingInfo<CL_PROFILING_COMMAND_START>();
  const cl_ulong end = last.getProfilingInfo<CL_PROFILING_COMMAND_END>();
  constexpr cl_ulong shortest_command_ns = 100;
  if (end < start + shortest_command_ns) return std::nullopt;
  return std::chrono::nanoseconds(end - start);
}

}  // namespace gpuvet::opencl
