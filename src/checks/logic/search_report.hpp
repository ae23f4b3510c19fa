// Says what a search tried, what it left out, and what it found.
#pragma once

#include "checks/logic/sample_judge.hpp"

namespace gpuvet::search {

// Why it counts as not exercised.
const char* doubt_about(const Form& form);

// Returns the number of forms that were exercised.
std::size_t report_search(CheckContext& context, JobRunner& runner, const DoubtedForms& doubted);

}  // namespace gpuvet::search
