// The host writes and reads a device buffer through a mapping. A driver may move the data when it maps, when
// it unmaps or when the host touches it, so the time is that of all three.
#include "checks/transfer/measure.hpp"
#include "checks/transfer/round_trip.hpp"

namespace gpuvet::transfer {
namespace {

void run_mapped(CheckContext& context) {
  const cl::CommandQueue& queue = context.device().queue();
  const std::uint64_t size = transfer_bytes(context, 1);
  const auto visit = [&](const cl::Buffer& buffer, cl_map_flags flags,
                         const std::function<void(void*)>& work) {
    return time_of([&] {
      void* const data = queue.enqueueMapBuffer(buffer, CL_TRUE, flags, 0, size);
      context.on_host([&] { work(data); });
      queue.enqueueUnmapMemObject(buffer, data);
      queue.finish();
    });
  };
  const auto send = [&](const cl::Buffer& buffer, const Payload& payload) {
    return visit(buffer, CL_MAP_WRITE_INVALIDATE_REGION, [&](void* data) { payload.fill(data); });
  };
  const auto receive = [&](const cl::Buffer& buffer, const Payload& payload, memory::Mismatches& found) {
    return visit(buffer, CL_MAP_READ, [&](const void* data) {
      found = payload.compare(data);
      context.saw(found.tally, found.faults);  // before the driver is asked to unmap
    });
  };
  round_trips(context, size, {send, receive});
}

}  // namespace

Check mapped_check() {
  return transfer_check("transfer.mapped", "the host writes and reads a mapped device buffer", {0.05, 1, 10},
                        16, {3, 100, 1000}, run_mapped);
}

}  // namespace gpuvet::transfer
