// Each matrix routine's rate on buffers beside its rate on images, for the text and the page.
#pragma once

#include "model/report.hpp"

namespace gpuvet::output {

struct PathRate {
  Metric size;
  Metric flops;
  Metric seconds;
};

struct PathPair {
  std::string routine;
  PathRate buffer;
  PathRate image;
  Metric speedup;  // as a benchmark's gate judged it
  std::string ended_by;
};

// From the benchmarks, which time both paths, and from the checks, which time one each.
std::vector<PathPair> benchmark_pairs(const DeviceReport& device);
std::vector<PathPair> check_pairs(const DeviceReport& device);

}  // namespace gpuvet::output
