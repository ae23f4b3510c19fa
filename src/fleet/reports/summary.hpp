// From a report to the little that a fleet and a history keep of it.
#pragma once

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

// An entry for each card, and one more where the run as a whole has something to say.
std::vector<Entry> summarise(const Report& report, const std::string& file);

// The entry of a host, a run or a file that has this one finding.
Entry entry_for(const Finding& finding, const std::string& host = "");

State state_of(const std::vector<Finding>& findings);
Verdict verdict_in(State state);

// By more than the clocks of two machines may differ. Nobody knows when such a run really was.
bool is_in_future(Seconds time);
Finding describe_future_date(const Report& report, const std::string& file);

}  // namespace gpuvet::fleet
