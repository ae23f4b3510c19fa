// Both directions at once, from two queues: the heaviest load on the link.

#include "checks/transfer/measure.hpp"
#include "checks/transfer/transfer_verifier.hpp"

namespace gpuvet::transfer {
namespace {

// From the earlier start to the later end.
std::optional<Seconds> joint_time(const cl::Event& one, const cl::Event& other) {
  return std::max({opencl::device_time(one, one), opencl::device_time(one, other),
                   opencl::device_time(other, one), opencl::device_time(other, other)});
}

void run_duplex(CheckContext& context) {
  const opencl::Device& device = context.device();
  const std::uint64_t size = transfer_bytes(context, 4);
  TransferVerifier verifier(context);
  const cl::CommandQueue& write_queue = device.queue();
  const cl::CommandQueue read_queue(device.context(), device.handle(), CL_QUEUE_PROFILING_ENABLE);
  const std::shared_ptr<void> host_source = pinned_memory(device, write_queue, size);
  const std::shared_ptr<void> host_target = pinned_memory(device, read_queue, size);
  const cl::Buffer device_source = device.allocate(size);
  const cl::Buffer device_target = device.allocate(size);
  Medians medians(context);
  context.rounds("rounds", [&](std::uint64_t round) {
    const Payload outward(context.seed(2 * round), size);
    const Payload homeward(context.seed(2 * round + 1), size);
    context.on_host([&] {
      outward.fill(host_source.get());
      (~homeward).fill(host_target.get());
    });
    verifier.make(device_source, homeward);
    verifier.make(device_target, ~outward);

    cl::Event written;
    cl::Event read;
    const Seconds start = monotonic_now();
    write_queue.enqueueWriteBuffer(device_target, CL_FALSE, 0, size, host_source.get(), nullptr, &written);
    read_queue.enqueueReadBuffer(device_source, CL_FALSE, 0, size, host_target.get(), nullptr, &read);
    write_queue.flush();
    read_queue.flush();
    device.wait(written);
    device.wait(read);
    const Seconds on_host = monotonic_now() - start;

    verifier.verify_sent(device_target, outward);
    memory::Mismatches found;
    context.on_host([&] { found = homeward.compare(host_target.get()); });
    verifier.verify_received(device_source, homeward, std::move(found));
    medians.add_directions(size, opencl::device_time(written, written).value_or(on_host),
                           opencl::device_time(read, read).value_or(on_host));
    medians.add_traffic(2 * size, joint_time(written, read).value_or(on_host));
  });
}

}  // namespace

Check duplex_check() {
  return transfer_check("transfer.duplex", "pinned transfers in both directions at once", {0.06, 2, 20}, 16,
                        {3, 200, 2000}, run_duplex);
}

}  // namespace gpuvet::transfer
