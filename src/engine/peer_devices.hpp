// Several cards of one driver, for the checks of the links between them.
#pragma once

#include <deque>

#include "engine/engine.hpp"
#include "harness/peer_context.hpp"

namespace gpuvet {

// A copy that hangs is left on its thread, so the process must end without destroying this.
class PeerDevices : public DeviceSet {
 public:
  PeerDevices(std::vector<DeviceInfo> cards, peer::OpenPort open, Emit emit)
      : cards_(std::move(cards)), open_(std::move(open)), emit_(std::move(emit)) {}

  void begin_pass(std::vector<StepContext::Assignment> steps) override;
  StepContext& context(std::size_t step) override { return contexts_.at(step); }
  void run(std::size_t step) override;
  [[nodiscard]] bool has_work() const override { return !network_ || network_->has_pairs(); }

 private:
  std::vector<DeviceInfo> cards_;
  peer::OpenPort open_;
  Emit emit_;
  std::optional<peer::Network> network_;
  std::deque<PeerContext> contexts_;
};

}  // namespace gpuvet
