// Ordinary host memory, which a driver moves through buffers of its own. Timed by the host's clock, since the
// device's may not see that part.
#include "checks/transfer/measure.hpp"
#include "checks/transfer/round_trip.hpp"

namespace gpuvet::transfer {
namespace {

void run_pageable(CheckContext& context) {
  const cl::CommandQueue& queue = context.device().queue();
  const std::uint64_t size = transfer_bytes(context, 1);
  std::vector<cl_uint> host(size / 4);
  const auto write = [&](const cl::Buffer& buffer) {
    return time_of([&] {
      queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, size, host.data());
      queue.finish();  // a blocking write may return as soon as the driver has a copy
    });
  };
  const auto read = [&](const cl::Buffer& buffer) {
    return time_of([&] { queue.enqueueReadBuffer(buffer, CL_TRUE, 0, size, host.data()); });
  };
  TransferMethod method = through(context, host.data(), write, read, Payload::Reader::driver);
  // The driver copies the data once more on the host, so the first transfers of new data are slower.
  method.resend = write;
  method.sends = 4;
  method.receives = 2;
  round_trips(context, size, method);
}

}  // namespace

Check pageable_check() {
  return transfer_check("transfer.pageable", "writes from ordinary host memory and reads into it",
                        {0.1, 2, 20}, 16, {3, 80, 800}, run_pageable);
}

}  // namespace gpuvet::transfer
