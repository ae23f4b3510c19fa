// From a report to the little that a fleet keeps of it.
#pragma once

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

// An entry for each card, and one more where the run as a whole has something to say.
std::vector<Entry> summarise(const Report& report, const std::string& file);

}  // namespace gpuvet::fleet
