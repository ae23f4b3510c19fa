// The CUDA path of peer.pairs beside a bare loop of the same copies, in GB/s. It runs between the first two
// cards, or between two contexts on the only one.
#include "device/cuda/context.hpp"
#include "harness.hpp"
#include "peer/network.hpp"

namespace gpuvet::bench {
namespace {

constexpr std::uint64_t copy_bytes = 256 * mib;

// By the host's clock, over many copies back to back.
double bare_peer_rate(const std::vector<DeviceInfo>& cards) {
  const cuda::Context to(cards.at(1), cuda::Waiting::as_driver_likes);
  const cuda::Address target = cuda::allocate(copy_bytes);
  const cuda::Context from(cards.at(0), cuda::Waiting::as_driver_likes);
  const cuda::Address source = cuda::allocate(copy_bytes);
  cuda::api::enable_peer_access.status(to.handle(), 0);
  cuda::Stream stream = cuda::create_stream();
  constexpr int copies = 20;
  const Seconds time = median_time(5, [&] {
    for (int copy = 0; copy < copies; ++copy)
      cuda::api::start_peer_copy(target, to.handle(), source, from.handle(), copy_bytes, stream);
    cuda::api::await_stream(stream);
  });
  return copies * copy_bytes / time.count() / 1e9;
}

void compare_peer_rates() {
  std::vector<DeviceInfo> cards{open_first_device().info()};
  const std::vector<opencl::Discovered> all = opencl::list_devices(opencl::list_platforms());
  cards.push_back(all.at(all.size() > 1 ? 1 : 0).info);
  cards.back().index = 1;
  std::vector<PeerLink> links;
  const Emit emit = [&](const EventBody& body) {
    if (const auto* found = std::get_if<event::Found>(&body))
      throw std::runtime_error(found->finding.message);
    if (const auto* tested = std::get_if<event::LinkTested>(&body)) links.push_back(tested->link);
  };
  peer::Network network(cards, {peer::open_cuda_port, std::nullopt, Seconds(15), emit});
  network.reserve(copy_bytes);
  print_figure("opening_and_pair_seconds", time_of([&] {
                                             network.test_pairs({"peer.pairs", 2, copy_bytes, 1});
                                           }).count());
  network.test_all_at_once({"peer.all", 2, copy_bytes, 2});
  for (const PeerLink& link : links) {
    if (link.status != Status::pass) throw std::runtime_error(link.reason.value_or(""));
  }
  const PeerLink& link = links.at(0);
  fmt::print("# {}\n", link.path);
  print_figure("pair_seconds", link.seconds.count());
  print_figure("latency_microseconds", link.latency_microseconds.value_or(0));
  print_figure("verified", link.bytes_per_second.value_or(0) / 1e9);
  print_figure("bare", bare_peer_rate(cards));
}

}  // namespace
}  // namespace gpuvet::bench

int main() { return gpuvet::bench::guarded(gpuvet::bench::compare_peer_rates); }
