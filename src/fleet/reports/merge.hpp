// From the summaries of many reports to one verdict.
#pragma once

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

struct Expectations {
  std::vector<std::string> hosts;
  std::optional<std::vector<Entry>> baseline;
  bool strict = false;  // outliers and strays are failures
};

Overview merge(std::vector<Entry> entries, Expectations expected);

}  // namespace gpuvet::fleet
