// Holds cards against their peers and against a baseline. What it finds are warnings, or under `strict`
// failures.
#pragma once

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

inline constexpr std::size_t fewest_peers = 4;

Groups group_cards(const std::vector<Entry>& entries);

void find_strays(std::vector<Entry>& entries, bool strict);

// Both return the number of cards of which a figure could be judged.
std::size_t find_outliers(std::vector<Entry>& entries, const Groups& groups, bool strict);
std::size_t hold_against(std::vector<Entry> baseline, std::vector<Entry>& entries, bool strict);

}  // namespace gpuvet::fleet
