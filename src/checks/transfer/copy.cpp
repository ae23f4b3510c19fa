// The driver's copy from one buffer to another. The default size is more than a card's caches hold.
#include "checks/transfer/checks.hpp"
#include "checks/transfer/inspector.hpp"
#include "checks/transfer/measure.hpp"

namespace gpuvet::transfer {
namespace {

void run_copy(Rig& rig) {
  const opencl::Device& device = rig.device();
  const std::uint64_t size = transfer_bytes(rig, 2);
  Inspector inspector(rig);
  const cl::Buffer source = device.allocate(size);
  const cl::Buffer target = device.allocate(size);
  Medians medians(rig);
  rig.rounds("rounds", [&](std::uint64_t round) {
    const Payload payload(rig.seed(round), size);
    inspector.make(source, payload);
    inspector.make(target, ~payload);
    cl::Event event;
    const Seconds start = monotonic_now();
    device.queue().enqueueCopyBuffer(source, target, 0, 0, size, nullptr, &event);
    device.wait(event);
    const Seconds time = opencl::device_time(event, event).value_or(monotonic_now() - start);
    inspector.verify_copied(target, payload);
    medians.add_traffic(2 * size, time);
  });
}

}  // namespace

Check copy_check() {
  return {.name = "transfer.copy",
          .summary = "copies from one device buffer to another, with every byte verified",
          .seconds = {0.03, 0.5, 5},
          .parameters = {size_parameter(128), rounds_parameter({3, 80, 800})},
          .run = run_copy};
}

}  // namespace gpuvet::transfer
