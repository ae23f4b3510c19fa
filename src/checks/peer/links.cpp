// The links between a machine's cards, which are tested when each card has had its own checks.
#include "harness/peer_context.hpp"

namespace gpuvet::peer {

std::vector<Check> link_checks() {
  const auto parameters = [](std::uint64_t mib, ByLevel<std::uint64_t> rounds) {
    return std::vector{Parameter::count("mib", "MiB that a card sends at once", {mib, mib, mib}, 1, 1024),
                       Parameter::count("rounds", "times, each with fresh data", rounds, 1, 1'000'000)};
  };
  return {{.name = "peer.pairs",
           .summary = "copies between every two cards, one way and both ways, verified on the receiving card",
           .seconds = {0.5, 3, 30},
           .parameters = parameters(256, {2, 25, 250}),
           .run_on_peers = [](PeerContext& context,
                              Network& network) { context.record(network.test_pairs(context.trial())); }},
          {.name = "peer.all",
           .summary = "the same from every card to all the others at once",
           .seconds = {0.1, 2, 20},
           .parameters = parameters(128, {2, 100, 1000}),
           .run_on_peers = [](PeerContext& context, Network& network) {
             context.record(network.test_all_at_once(context.trial()));
           }}};
}

}  // namespace gpuvet::peer
