// Tells faults behind one part of the memory system from faults all over it. Each address is served by one
// slice of the L2 cache, and each slice by one memory channel. The time from every compute unit to that slice
// is the address's fingerprint. Some slices are too alike to tell apart, so they are never numbered: the
// question is only whether faulty addresses are more like each other than random ones are.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// Latencies in cycles, one for each compute unit, taken twice.
struct Fingerprint {
  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> second;
};
using Fingerprints = std::vector<Fingerprint>;

inline constexpr std::size_t fewest_faulty_addresses = 8;

// Neither list is empty. The faulty addresses lie far apart, and are in a random order.
ChannelEvidence compare_fingerprints(const Fingerprints& faulty, const Fingerprints& random);

std::optional<ChannelJudgement> judge_channel(const ChannelEvidence& evidence, const Health& health);

// Null unless the card's faults were judged to have that extent.
inline const ChannelJudgement* judged_as(const DeviceReport& device, ChannelExtent extent) {
  if (!device.channel || !device.channel->judgement) return nullptr;
  return device.channel->judgement->extent == extent ? &*device.channel->judgement : nullptr;
}

// "about 4%"
std::string describe_share(const ChannelJudgement& judgement);

}  // namespace gpuvet
