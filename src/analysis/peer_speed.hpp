// Whether copies between cards are as fast as their links allow, and as the machine's other links.
#pragma once

#include "analysis/link_findings.hpp"
#include "analysis/rates.hpp"

namespace gpuvet {

// A card's best rate to another card.
struct PeerRate {
  Measure measure;   // `peer`, or `any_peer`
  std::string kind;  // of the links, for `peer`
  double bytes_per_second;
};

// Those that a baseline or a fleet can compare.
std::vector<PeerRate> peer_rates(const DeviceReport& card, const Report& report);

// Those that are slower than their own limit allows, or than the others of their kind.
Links slow_links(const Report& report);

// Gives the links their limits, and the cards their findings.
void judge_peer_speed(Report& report);

}  // namespace gpuvet
