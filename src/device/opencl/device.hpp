// One open device: its context, an in-order queue, its programs, and waits that are bounded and do not spin.
#pragma once

#include <memory>

#include "device/capabilities.hpp"
#include "device/opencl/pacer.hpp"
#include "device/opencl/programs.hpp"
#include "model/event.hpp"

namespace gpuvet::opencl {

struct DeviceHung : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Device {
 public:
  // Without `context`, the device gets one of its own.
  Device(const cl::Device& device, ProgramCache cache, const cl::Context& context = {});

  // The same context, programs and supervision, for work that runs beside this one's.
  [[nodiscard]] Device with_own_queue() const;

  [[nodiscard]] const cl::Device& handle() const { return device_; }
  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] const Capabilities& capabilities() const { return capabilities_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }

  [[nodiscard]] Pacer& pacer() const { return pacer_; }

  // `observer` hears what is awaited next, each time that a wait or a build ends or a build begins.
  void supervise(Seconds hang_timeout, std::function<void(Activity)> observer);

  cl::Program build(const Source& source);
  // The observer does not hear of what is built through this.
  [[nodiscard]] Programs& programs() const { return *programs_; }

  // Throws DeviceHung after the hang timeout, and cl::Error where the command failed.
  void wait(const cl::Event& event) const;
  void finish() const;

  // These wait for the queue first, since a blocking call would spin.
  void read(const cl::Buffer& buffer, std::uint64_t offset, std::uint64_t size_bytes, void* to) const;
  void write(const cl::Buffer& buffer, std::uint64_t offset, std::uint64_t size_bytes,
             const void* from) const;

  [[nodiscard]] cl::Buffer allocate(std::uint64_t size_bytes) const;

  // The largest power of two, up to `wanted`, that the kernel accepts as its work-group size.
  [[nodiscard]] std::size_t group_size(const cl::Kernel& kernel, std::size_t wanted) const;

 private:
  cl::Device device_;
  DeviceInfo info_;
  Capabilities capabilities_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::shared_ptr<Programs> programs_;
  mutable Pacer pacer_;
  Seconds hang_timeout_{15};
  std::function<void(Activity)> observer_ = [](Activity) {};
};

// By the device's clock, from the start of the first to the end of the last. Both must be complete.
// Nothing where that clock stands still, as some drivers' does: the caller then uses the host's.
std::optional<Seconds> device_time(const cl::Event& first, const cl::Event& last);

}  // namespace gpuvet::opencl
