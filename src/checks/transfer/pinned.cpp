// The link at its best: the card reads and writes host memory directly. Timed by the device's clock.
#include "checks/transfer/measure.hpp"
#include "checks/transfer/round_trip.hpp"

namespace gpuvet::transfer {
namespace {

void run_pinned(CheckContext& context) {
  const opencl::Device& device = context.device();
  // A driver may keep a twin of pinned memory on the card.
  const std::uint64_t size = transfer_bytes(context, 2);
  const std::shared_ptr<void> host = pinned_memory(device, device.queue(), size);
  const auto write = [&](const cl::Buffer& buffer) {
    return command_time(device, [&](cl::Event* event) {
      device.queue().enqueueWriteBuffer(buffer, CL_FALSE, 0, size, host.get(), nullptr, event);
    });
  };
  const auto read = [&](const cl::Buffer& buffer) {
    return command_time(device, [&](cl::Event* event) {
      device.queue().enqueueReadBuffer(buffer, CL_FALSE, 0, size, host.get(), nullptr, event);
    });
  };
  round_trips(context, size, through(context, host.get(), write, read));
}

}  // namespace

Check pinned_check() {
  Check check = transfer_check("transfer.pinned", "writes from pinned host memory and reads into it",
                               {0.08, 2, 20}, 32, {5, 150, 1500}, run_pinned);
  check.traits.rates_link = true;
  return check;
}

}  // namespace gpuvet::transfer
