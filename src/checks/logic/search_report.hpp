// Says what a search tried, what it left out, and what it found.
#pragma once

#include "checks/logic/sample_judge.hpp"

namespace gpuvet::search {

inline constexpr const char* doubt =
    "not exercised, since all units agree on answers that gpuvet did not expect, which may be its own "
    "mistake";

// Returns the number of forms that were exercised.
std::size_t report_search(CheckContext& context, JobRunner& runner, const DoubtedForms& doubted);

}  // namespace gpuvet::search
