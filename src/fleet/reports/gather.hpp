// Reads many reports at once.
#pragma once

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

struct FoundFiles {
  std::vector<std::string> reports;  // and logs, and whatever may hold one
  std::vector<std::string> others;
};

// The files, and those in and under the folders, each once. A folder with no report is kept as it is, so that
// reading it says so. `outputs` are left out, since an earlier command may have written them there.
FoundFiles find_reports(const std::vector<std::string>& paths, const std::vector<std::string>& outputs = {});

// Gives `take` a report, or each run of a log, with a name for it. Throws a std::runtime_error.
void read_runs(const std::string& file, const std::function<void(const Report&, const std::string&)>& take);

// Calls `read_one` for 0 to count - 1, on a few threads.
void read_in_parallel(std::size_t count, const std::function<void(std::size_t)>& read_one);

// In the order of `files`. One that cannot be read gives an entry that says why.
std::vector<Entry> read_reports(const std::vector<std::string>& files);

// From an overview in JSON, a report or a folder of reports. Throws a UsageError unless all of it can be
// read.
std::vector<Entry> read_baseline(const std::string& path);

}  // namespace gpuvet::fleet
