// What a check of the links between cards gets for one pass.
#pragma once

#include "harness/step_context.hpp"
#include "peer/network.hpp"

namespace gpuvet {

// Such a check has the parameters `mib` and `rounds`.
class PeerContext : public StepContext {
 public:
  PeerContext(const std::vector<DeviceInfo>& cards, Emit emit, Assignment assignment);

  // `mib`, or less where a card or --memory has no room for two of it.
  [[nodiscard]] std::uint64_t copy_bytes() const { return copy_bytes_; }
  [[nodiscard]] peer::Trial trial();
  // Ends the check with what its trial came to.
  void record(const peer::Totals& totals);

 private:
  std::uint64_t copy_bytes_;
};

}  // namespace gpuvet
