// gpuvet fleet merge: from files of reports to the overview's files and its verdict.
#pragma once

#include "output/sinks/sinks.hpp"

namespace gpuvet::fleet {

struct MergeOptions : output::SinkOptions {
  std::vector<std::string> paths;
  std::vector<std::string> expect_hosts;
  std::optional<std::string> baseline;
  bool strict = false;
};

// Returns the exit status. Throws a UsageError before it has read any report.
int merge_reports(const MergeOptions& options);

}  // namespace gpuvet::fleet
