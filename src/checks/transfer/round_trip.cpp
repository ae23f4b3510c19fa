#include "checks/transfer/round_trip.hpp"

#include "checks/transfer/measure.hpp"
#include "checks/transfer/transfer_verifier.hpp"

namespace gpuvet::transfer {

TransferMethod through(CheckContext& context, void* host, Move write, Move read, Payload::Reader reader) {
  return {.send =
              [&context, host, reader, write = std::move(write)](const cl::Buffer& buffer,
                                                                 const Payload& payload) {
                context.on_host([&] { payload.fill(host, reader); });
                return write(buffer);
              },
          .receive =
              [&context, host, read = std::move(read)](const cl::Buffer& buffer, const Payload& payload,
                                                       memory::Mismatches& found) {
                const Seconds time = read(buffer);
                context.on_host([&] { found = payload.compare(host); });
                return time;
              }};
}

// What comes back is the complement of what the host last held, so each destination starts with every bit
// wrong.
void round_trips(CheckContext& context, std::uint64_t size_bytes, const TransferMethod& method) {
  TransferVerifier verifier(context);
  const cl::Buffer buffer = context.device().allocate(size_bytes);
  Medians medians(context);
  context.rounds("rounds", [&](std::uint64_t round) {
    Payload payload(context.seed(round), size_bytes);
    Payload inverse = ~payload;
    Seconds to_device{0};
    for (int sent = 0; sent < method.sends; ++sent) {
      verifier.make(buffer, inverse);
      to_device = sent == 0 ? method.send(buffer, payload) : method.resend(buffer);
      verifier.verify_sent(buffer, payload);
    }
    Seconds from_device{0};
    for (int received = 0; received < method.receives; ++received) {
      std::swap(payload, inverse);
      verifier.make(buffer, payload);
      memory::Mismatches found;
      from_device = method.receive(buffer, payload, found);
      verifier.verify_received(buffer, payload, std::move(found));
    }
    if (method.gives_latencies) {
      medians.add(&Metrics::to_device_latency_seconds, to_device.count());
      medians.add(&Metrics::from_device_latency_seconds, from_device.count());
      medians.add(&Metrics::latency_seconds, (to_device + from_device).count() / 2);
    } else {
      medians.add_directions(size_bytes, to_device, from_device);
      medians.add_traffic(2 * size_bytes, to_device + from_device);
    }
  });
}

}  // namespace gpuvet::transfer
