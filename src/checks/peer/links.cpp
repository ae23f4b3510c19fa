// The links between a machine's cards, which are tested when each card has had its own checks.
#include "harness/step_context.hpp"
#include "peer/network.hpp"

namespace gpuvet::peer {
namespace {

// The check's end is every card's. Whose fault a bad copy is shows only when all the evidence is in, so until
// then no card passes and none fails.
template <Totals (Network::*Test)(const Trial&)>
void run_trial(StepContext& context, Network& network) {
  const Totals totals = (network.*Test)({.check = context.check().name,
                                         .rounds = context.count("rounds"),
                                         .copy_bytes = network.fitting(context.count("mib") * mib),
                                         .seed = context.seed(),
                                         .should_stop = [&] { return context.should_stop(); },
                                         .progress = [&](double fraction) { context.progress(fraction); }});
  context.checkpoint();
  if (totals.has_bad_link) throw Unsupported("a copy went wrong, and the verdict will name the cause");
  if (totals.verified_bytes == 0) throw Unsupported("no two cards could take part");
  context.verified(totals.verified_bytes);
}

}  // namespace

std::vector<Check> link_checks() {
  const auto parameters = [](std::uint64_t mib, ByLevel<std::uint64_t> rounds) {
    return std::vector{Parameter::count("mib", "MiB that a card sends at once", {mib, mib, mib}, 1, 1024),
                       Parameter::count("rounds", "times, each with fresh data", rounds, 1, 1'000'000)};
  };
  return {{.name = "peer.pairs",
           .summary = "copies between every two cards, one way and both ways, verified on the receiving card",
           .seconds = {0.5, 3, 30},
           .parameters = parameters(256, {2, 25, 250}),
           .run_on_peers = run_trial<&Network::test_pairs>},
          {.name = "peer.all",
           .summary = "the same from every card to all the others at once",
           .seconds = {0.1, 2, 20},
           .parameters = parameters(128, {2, 100, 1000}),
           .run_on_peers = run_trial<&Network::test_all_at_once>}};
}

}  // namespace gpuvet::peer
