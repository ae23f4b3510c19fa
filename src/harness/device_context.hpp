// What lasts from one check to the next on a device.
#pragma once

#include "device/opencl/device.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "harness/side_work.hpp"
#include "sensors/monitor.hpp"

namespace gpuvet {

namespace blas {
class Routines;
class TileLog;
}  // namespace blas
namespace memory {
class Region;
struct RegionSource;
struct Span;
}  // namespace memory

class DeviceContext {
 public:
  DeviceContext(opencl::Device& device, MemoryRequest request, Emit emit);
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;
  ~DeviceContext();

  [[nodiscard]] opencl::Device& device() const { return device_; }
  [[nodiscard]] opencl::LaunchTracker& tracker() { return tracker_; }
  [[nodiscard]] const MemoryRequest& request() const { return request_; }
  void emit(EventBody body) const { emit_(std::move(body)); }

  // The memory under test. It is taken at the first call, and kept until make_room().
  memory::Region& region();
  // For a check that takes a region of its own.
  [[nodiscard]] memory::RegionSource region_source();
  // Ends any hold on a part of it.
  void reopen_region();

  // Reports where in the memory system the region's faults lie, if they are enough to tell and the device can
  // be timed. A failure to do so is only noted.
  void time_faults(std::uint64_t seed);

  // Without this, it opens the sensors itself when it first needs them, and emits no
  // readings.
  void use_sensors(std::shared_ptr<const sensors::Monitor> monitor) { sensors_ = std::move(monitor); }
  [[nodiscard]] const sensors::Monitor* sensors() const;
  // The latest power draw over the enforced limit.
  [[nodiscard]] std::optional<double> power_share() const { return sensors()->power_share(); }

  // For --inject bit-flip. Checks offer memory that they are about to verify, and after arm_flip() the first
  // offer has one bit flipped, in the first word of a block, which even the sparsest sweep reads.
  void arm_flip() { flip_armed_ = true; }
  void offer_for_flip(const memory::Span& span, std::uint64_t seed);

  // Null unless a later check has work for the time of the memory checks. That check owns it.
  [[nodiscard]] SideWork* side_work() const { return side_work_; }
  void share_with(SideWork* work) { side_work_ = work; }

  // Keeps its programs from one check to the next.
  blas::Routines& routines();
  blas::TileLog& tiles();

  // Gives back the region and the routines' scratch memory.
  void make_room();

 private:
  opencl::Device& device_;
  MemoryRequest request_;
  Emit emit_;
  opencl::LaunchTracker tracker_;
  mutable std::shared_ptr<const sensors::Monitor> sensors_;
  bool flip_armed_ = false;
  std::size_t timed_faults_ = 0;
  std::uint64_t passes_with_faults_ = 0;
  SideWork* side_work_ = nullptr;
  std::unique_ptr<memory::Region> region_;
  std::unique_ptr<blas::Routines> routines_;
  std::unique_ptr<blas::TileLog> tiles_;
};

}  // namespace gpuvet
