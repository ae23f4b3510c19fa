#include "checks/transfer/measure.hpp"

namespace gpuvet::transfer {

Check transfer_check(std::string name, const std::string& what, ByLevel<double> seconds,
                     std::uint64_t default_mib, ByLevel<std::uint64_t> rounds, void (*run)(CheckContext&)) {
  Check check{.name = std::move(name),
              .summary = what + ", with every byte verified",
              .traits = {.benchmark = Benchmark::also},
              .seconds = seconds,
              .run = run};
  if (default_mib > 0)
    check.parameters = {
        Parameter::count("mib", "MiB in each transfer", {default_mib, default_mib, default_mib}, 1, 128)};
  check.parameters.push_back(Parameter::count("rounds", "times, each with fresh data", rounds, 1, 100'000));
  return check;
}

std::uint64_t transfer_bytes(CheckContext& context, std::uint64_t buffers) {
  const DeviceInfo& device = context.device().info();
  const std::uint64_t share = device.memory_bytes / 8;
  const std::uint64_t room = std::min(share, context.device_context().request().bytes.value_or(share));
  const std::uint64_t fitting =
      std::min({context.count("mib") * mib, room / buffers, device.buffer_limit_bytes});
  const std::uint64_t size = std::max(round_down(fitting, mib), mib);
  context.metrics().listed["transfer_bytes"] = static_cast<double>(size);
  return size;
}

std::shared_ptr<void> pinned_memory(const opencl::Device& device, const cl::CommandQueue& queue,
                                    std::uint64_t size_bytes) {
  device.finish();
  const cl::Buffer buffer(device.context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes);
  // The deleter is copied where nothing may throw, and a copy of a handle can.
  const auto held = std::make_shared<std::pair<cl::CommandQueue, cl::Buffer>>(queue, buffer);
  // Neither waits nor throws, since the device may be hung or lost.
  const auto unmap = [held](void* data) {
    clEnqueueUnmapMemObject(held->first(), held->second(), data, 0, nullptr, nullptr);
  };
  return {queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size_bytes), unmap};
}

Seconds command_time(const opencl::Device& device, const std::function<void(cl::Event*)>& enqueue) {
  cl::Event event;
  const Seconds on_host = time_of([&] {
    enqueue(&event);
    device.wait(event);
  });
  return opencl::device_time(event, event).value_or(on_host);
}

void Medians::add(Metric Metrics::*metric, double value) {
  Metric& median = context_.metrics().*metric;
  samples_[&median].push_back(value);
  median = median_of(samples_[&median]);
}

void Medians::add_traffic(std::uint64_t bytes, Seconds time) {
  context_.moved(bytes, time);  // for the live display
  add(&Metrics::bytes_per_second, static_cast<double>(bytes) / time.count());
}

void Medians::add_directions(std::uint64_t bytes, Seconds to_device, Seconds from_device) {
  add(&Metrics::to_device_bytes_per_second, static_cast<double>(bytes) / to_device.count());
  add(&Metrics::from_device_bytes_per_second, static_cast<double>(bytes) / from_device.count());
}

}  // namespace gpuvet::transfer
