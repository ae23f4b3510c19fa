// Many small transfers, each awaited before the next: what one costs from the call to the data's arrival.
#include "checks/transfer/mapping.hpp"
#include "checks/transfer/measure.hpp"
#include "checks/transfer/round_trip.hpp"

namespace gpuvet::transfer {
namespace {

constexpr std::uint64_t piece_bytes = kib;
constexpr std::uint64_t all_pieces_bytes = 256 * kib;

// The median time to move one piece.
Seconds move_pieces(const std::function<void(std::uint64_t offset)>& move) {
  std::vector<double> times;
  for (std::uint64_t offset = 0; offset < all_pieces_bytes; offset += piece_bytes) {
    times.push_back(time_of([&] { move(offset); }).count());
  }
  return Seconds(median_of(std::move(times)));
}

void run_latency(CheckContext& context) {
  const cl::CommandQueue& queue = context.device().queue();
  const Mapping host = pinned_memory(context.device(), queue, all_pieces_bytes);
  auto* const bytes = static_cast<std::byte*>(host.data());
  const auto write = [&](const cl::Buffer& buffer) {
    return move_pieces([&](std::uint64_t offset) {
      queue.enqueueWriteBuffer(buffer, CL_FALSE, offset, piece_bytes, bytes + offset);
      queue.finish();
    });
  };
  const auto read = [&](const cl::Buffer& buffer) {
    return move_pieces([&](std::uint64_t offset) {
      queue.enqueueReadBuffer(buffer, CL_FALSE, offset, piece_bytes, bytes + offset);
      queue.finish();
    });
  };
  context.metrics().listed["transfer_bytes"] = piece_bytes;
  Medians medians(context);
  round_trips(context, all_pieces_bytes, through(context, bytes, write, read),
              [&](Seconds to_device, Seconds from_device) {
                medians.add(&Metrics::to_device_latency_seconds, to_device.count());
                medians.add(&Metrics::from_device_latency_seconds, from_device.count());
                medians.add(&Metrics::latency_seconds, (to_device + from_device).count() / 2);
              });
}

}  // namespace

Check latency_check() {
  return transfer_check("transfer.latency", "the time of a 1 KiB transfer in each direction", {0.03, 0.5, 5},
                        0, {3, 50, 500}, run_latency);
}

}  // namespace gpuvet::transfer
