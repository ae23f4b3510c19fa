// gpuvet fleet merge.
#pragma once

#include "fleet/merge.hpp"

namespace CLI {
class App;
}

namespace gpuvet::cli {

struct FleetMergeOptions {
  std::vector<std::string> paths;
  std::vector<std::string> expect_hosts;
  std::vector<std::string> reports;
  std::optional<std::string> baseline;
  std::string format = "text";
  bool strict = false;
  bool verbose = false;
};

void define_fleet_merge(CLI::App& fleet, FleetMergeOptions& options);
int fleet_merge_command(const FleetMergeOptions& options);

}  // namespace gpuvet::cli
