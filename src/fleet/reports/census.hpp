// Counts each host's cards, to find those that have gone. Runs that chose their devices are left out.
#pragma once

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

// Gives n1, N1 and n1.cluster one name, unless there is an n1 in another domain too.
void unify_host_names(std::vector<Entry>& entries, std::vector<Entry>& baseline);

// An entry for each host whose latest run has fewer cards than an earlier one. Takes the entries of all runs.
std::vector<Entry> find_lost_cards(const std::vector<Entry>& entries);

// Adds the other hosts that have fewer cards than in the baseline, or than most hosts with that model. Takes
// each card once.
void add_short_hosts(const std::vector<Entry>& entries, const std::vector<Entry>& baseline, bool strict,
                     std::vector<Entry>& found);

}  // namespace gpuvet::fleet
