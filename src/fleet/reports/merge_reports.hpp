// gpuvet fleet merge: from files of reports to the overview's files and its verdict.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuvet::fleet {

struct MergeOptions {
  std::vector<std::string> paths;
  std::vector<std::string> expect_hosts;
  std::vector<std::string> reports;
  std::optional<std::string> baseline;
  std::optional<std::string> format;
  bool strict = false;
  bool verbose = false;
};

// Returns the exit status. Throws a UsageError before it has read any report.
int merge_reports(const MergeOptions& options);

}  // namespace gpuvet::fleet
