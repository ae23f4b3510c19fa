// Several cards of one driver, for the checks of the links between them.
#pragma once

#include <deque>

#include "engine/engine.hpp"
#include "peer/network.hpp"

namespace gpuvet {

class PeerDevices : public DeviceSet {
 public:
  PeerDevices(const std::vector<DeviceInfo>& cards, peer::OpenPort open, const Plan& plan, const Emit& emit)
      : emit_(emit), network_(cards, {std::move(open), plan.memory.bytes, plan.hang_timeout, emit}) {}

  void begin_pass(std::vector<StepContext::Assignment> steps) override {
    contexts_.clear();
    for (StepContext::Assignment& step : steps)
      network_.reserve(contexts_.emplace_back(emit_, std::move(step)).count("mib") * mib);
  }

  StepContext& context(std::size_t step) override { return contexts_.at(step); }
  void run(std::size_t step) override { context(step).check().run_on_peers(context(step), network_); }
  [[nodiscard]] bool has_work() const override { return network_.has_pairs(); }

 private:
  Emit emit_;
  peer::Network network_;
  std::deque<StepContext> contexts_;
};

}  // namespace gpuvet
