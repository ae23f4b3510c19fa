#include "engine/peer_devices.hpp"

namespace gpuvet {

void PeerDevices::begin_pass(std::vector<StepContext::Assignment> steps) {
  const Seconds hang_timeout = steps.at(0).plan.hang_timeout;
  contexts_.clear();
  std::uint64_t largest = 0;
  for (StepContext::Assignment& step : steps)
    largest = std::max(largest, contexts_.emplace_back(cards_, emit_, std::move(step)).copy_bytes());
  if (!network_) network_.emplace(cards_, peer::Network::Options{open_, 2 * largest, hang_timeout, emit_});
}

void PeerDevices::run(std::size_t step) {
  PeerContext& context = contexts_.at(step);
  context.check().run_on_peers(context, *network_);
}

}  // namespace gpuvet
