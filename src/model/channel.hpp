// Whether a card's faulty addresses lie behind one part of its memory system. analysis/channel.hpp has the
// method.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace gpuvet {

// The fingerprints of faulty addresses, held against those of random ones.
struct ChannelEvidence {
  std::uint32_t random_addresses = 0;
  // For each faulty address but the first: how many of the random ones are at least as like one of the few
  // faulty addresses before it as it is itself.
  std::vector<std::uint32_t> as_alike;
  std::uint32_t lookalikes = 0;  // the random addresses that timing cannot tell from a typical one
  double noise_cycles = 0;       // between two fingerprints of one address, rms

  [[nodiscard]] std::uint64_t faulty_addresses() const { return as_alike.size() + 1; }
};

enum class ChannelExtent { one_part, spread };

struct ChannelJudgement {
  ChannelExtent extent = ChannelExtent::spread;
  double share = 1;   // of random addresses that are as alike as three quarters of the faulty ones
  double chance = 1;  // that faults at random addresses would be so alike
};

struct Channel {
  ChannelEvidence evidence;
  std::optional<ChannelJudgement> judgement;  // nothing where the evidence is thin, or the card was shared
};

}  // namespace gpuvet
