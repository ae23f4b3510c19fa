#include "checks/transfer/round_trip.hpp"

#include "checks/transfer/inspector.hpp"
#include "checks/transfer/measure.hpp"

namespace gpuvet::transfer {

Carrier through(Rig& rig, void* host, Move write, Move read) {
  return {.send =
              [&rig, host, write = std::move(write)](const cl::Buffer& buffer, const Payload& payload) {
                rig.on_host([&] { payload.fill(host); });
                return write(buffer);
              },
          .receive =
              [&rig, host, read = std::move(read)](const cl::Buffer& buffer, const Payload& payload,
                                                   memory::Mismatches& found) {
                const Seconds time = read(buffer);
                rig.on_host([&] { found = payload.compare(host); });
                return time;
              }};
}

// What comes back is the complement of what went, so each destination starts with every bit wrong.
void round_trips(Rig& rig, std::uint64_t size_bytes, const Carrier& carrier,
                 const std::function<void(Seconds to_device, Seconds from_device)>& record) {
  Inspector inspector(rig);
  const cl::Buffer buffer = rig.device().allocate(size_bytes);
  rig.rounds("rounds", [&](std::uint64_t round) {
    const Payload outward(rig.seed(round), size_bytes);
    const Payload homeward = ~outward;
    inspector.make(buffer, homeward);
    const Seconds to_device = carrier.send(buffer, outward);
    inspector.verify_sent(buffer, outward);

    inspector.make(buffer, homeward);
    memory::Mismatches found;
    const Seconds from_device = carrier.receive(buffer, homeward, found);
    inspector.verify_received(buffer, homeward, std::move(found));
    record(to_device, from_device);
  });
}

void rate_round_trips(Rig& rig, std::uint64_t size_bytes, const Carrier& carrier) {
  Medians medians(rig);
  round_trips(rig, size_bytes, carrier, [&](Seconds to_device, Seconds from_device) {
    medians.add_directions(size_bytes, to_device, from_device);
    medians.add_traffic(2 * size_bytes, to_device + from_device);
  });
}

}  // namespace gpuvet::transfer
