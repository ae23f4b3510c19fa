// From the summaries of many reports to one verdict.
#pragma once

#include "fleet/overview.hpp"

namespace gpuvet::fleet {

struct MissingHost {
  std::string name;
  std::string reason;
};

struct Expectations {
  std::vector<std::string> hosts;
  std::vector<MissingHost> missing;  // known to have given no report this time
  std::optional<std::vector<Entry>> baseline;
  bool strict = false;  // outliers and strays are failures
};

Overview merge(std::vector<Entry> entries, Expectations expected);

}  // namespace gpuvet::fleet
