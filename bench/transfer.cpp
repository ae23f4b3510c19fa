// Bare loops of the calls that the transfer checks time, by the host's clock and with nothing verified. The
// argument is the MiB in each transfer. Rates are in GB/s.
#include <cstring>

#include "checks/transfer/measure.hpp"
#include "harness.hpp"

namespace gpuvet::bench {
namespace {

void run(std::uint64_t size) {
  const opencl::Device device = open_first_device();
  const cl::CommandQueue& queue = device.queue();
  const cl::CommandQueue second_queue(device.context(), device.handle(), CL_QUEUE_PROFILING_ENABLE);
  const cl::Buffer one = device.allocate(size);
  const cl::Buffer other = device.allocate(size);
  const std::shared_ptr<void> source = transfer::pinned_memory(device, queue, size);
  const std::shared_ptr<void> target = transfer::pinned_memory(device, second_queue, size);
  std::vector<char> pageable(size, 1);
  std::memset(source.get(), 1, size);
  for (const cl::Buffer& buffer : {one, other}) device.write(buffer, 0, size, source.get());

  const auto measure = [&](const char* name, std::uint64_t bytes, const std::function<void()>& enqueue) {
    constexpr int calls = 20;
    const Seconds time = median_time(5, [&] {
      for (int call = 0; call < calls; ++call) enqueue();
      second_queue.flush();
      queue.finish();
      second_queue.finish();
    });
    print_figure(name, static_cast<double>(calls * bytes) / time.count() / 1e9);
  };
  const auto write = [&] { queue.enqueueWriteBuffer(one, CL_FALSE, 0, size, source.get()); };
  measure("pinned_to_device", size, write);
  measure("pinned_from_device", size,
          [&] { queue.enqueueReadBuffer(other, CL_FALSE, 0, size, target.get()); });
  measure("pageable_to_device", size,
          [&] { queue.enqueueWriteBuffer(one, CL_TRUE, 0, size, pageable.data()); });
  measure("pageable_from_device", size,
          [&] { queue.enqueueReadBuffer(other, CL_TRUE, 0, size, pageable.data()); });
  measure("duplex", 2 * size, [&] {
    write();
    second_queue.enqueueReadBuffer(other, CL_FALSE, 0, size, target.get());
  });
  measure("copy", 2 * size, [&] { queue.enqueueCopyBuffer(one, other, 0, 0, size); });
}

}  // namespace
}  // namespace gpuvet::bench

int main(int argc, char** argv) {
  using namespace gpuvet;
  return bench::guarded([&] { bench::run((argc > 1 ? parse_count(argv[1]) : 32) * mib); });
}
