#include "harness/peer_context.hpp"

namespace gpuvet {

PeerContext::PeerContext(const std::vector<DeviceInfo>& cards, Emit emit, Assignment assignment)
    : StepContext(std::move(emit), std::move(assignment)) {
  std::uint64_t size = std::min(count("mib") * mib, plan().memory.bytes.value_or(UINT64_MAX) / 2);
  for (const DeviceInfo& card : cards)
    size = std::min({size, card.memory_bytes / 16, card.buffer_limit_bytes / 2});
  copy_bytes_ = std::max(round_down(size, mib), mib);
}

peer::Trial PeerContext::trial() {
  return {.check = check().name,
          .rounds = count("rounds"),
          .copy_bytes = copy_bytes_,
          .seed = seed(),
          .should_stop = [this] { return should_stop(); },
          .progress = [this](double fraction) { progress(fraction); }};
}

// This end is every card's. Whose fault a bad copy is shows only when all the evidence is in, so until
// then no card passes and none fails.
void PeerContext::record(const peer::Totals& totals) {
  checkpoint();
  if (totals.has_bad_link) throw Unsupported("a copy went wrong, and the verdict will name the cause");
  if (totals.verified_bytes == 0) throw Unsupported("no two cards could take part");
  verified(totals.verified_bytes);
}

}  // namespace gpuvet
