// A bounded sample of a region's faulty addresses, drawn evenly from all that are offered.
#pragma once

#include <map>

#include "base/seed.hpp"
#include "memory/span.hpp"

namespace gpuvet::memory {

// Neighbouring words share a channel whatever spoiled them, so each block gives one address at most.
class FaultSample {
 public:
  static constexpr std::size_t limit = 256;

  void offer(std::uint64_t region_offset) {
    by_hash_.try_emplace(derive_seed(0, region_offset / block_bytes), region_offset);
    if (by_hash_.size() > limit) by_hash_.erase(std::prev(by_hash_.end()));
  }

  // In an order that has nothing to do with their places.
  [[nodiscard]] std::vector<std::uint64_t> offsets() const {
    return transformed(by_hash_, [](const auto& entry) { return entry.second; });
  }

 private:
  std::map<std::uint64_t, std::uint64_t> by_hash_;
};

}  // namespace gpuvet::memory
