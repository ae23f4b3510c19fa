// Many small transfers, each awaited before the next: what one costs from the call to the data's arrival.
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
  const std::shared_ptr<void> host = pinned_memory(context.device(), queue, all_pieces_bytes);
  auto* const bytes = static_cast<std::byte*>(host.get());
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
  TransferMethod method = through(context, bytes, write, read);
  method.gives_latencies = true;
  round_trips(context, all_pieces_bytes, method);
}

}  // namespace

Check latency_check() {
  return transfer_check("transfer.latency", "the time of a 1 KiB transfer in each direction", {0.03, 0.5, 5},
                        0, {3, 50, 500}, run_latency);
}

}  // namespace gpuvet::transfer
