// How much a check transfers, the host memory for that, and the figures that it reports.
#pragma once

#include "harness/check_context.hpp"

namespace gpuvet::transfer {

// Its parameters are `mib`, unless `default_mib` is 0, and `rounds`.
Check transfer_check(std::string name, const std::string& what, ByLevel<double> seconds,
                     std::uint64_t default_mib, ByLevel<std::uint64_t> rounds, void (*run)(CheckContext&));

// The size parameter, or less where the device or --memory has no room for that many buffers of it.
std::uint64_t transfer_bytes(CheckContext& context, std::uint64_t buffers);

// Host memory that the card reaches directly. It outlives the transfers that are still in `queue`.
std::shared_ptr<void> pinned_memory(const opencl::Device& device, const cl::CommandQueue& queue,
                                    std::uint64_t size_bytes);

// Each metric is the median of its rounds, which leaves out a cold first one and a host that was busy.
class Medians {
 public:
  explicit Medians(CheckContext& context) : context_(context) {}

  void add(Metric Metrics::*metric, double value);
  // The headline rate.
  void add_traffic(std::uint64_t bytes, Seconds time);
  void add_directions(std::uint64_t bytes, Seconds to_device, Seconds from_device);

 private:
  CheckContext& context_;
  std::map<const Metric*, std::vector<double>> samples_;
};

// Enqueues one command with the event that it is given, and waits. By the device's clock, where it has one.
// Work that blocks is timed with time_of() instead, on an idle queue, so that a driver that spins does so
// only while the data moves: the naps of Device::wait are longer than a small transfer.
Seconds command_time(const opencl::Device& device, const std::function<void(cl::Event*)>& enqueue);

}  // namespace gpuvet::transfer
