// Runs a plan on all selected devices at once, and comes back whatever their drivers do. It makes no OpenCL
// or sensor call itself.
#pragma once

#include "model/report.hpp"
#include "supervisor/census.hpp"

namespace gpuvet {

struct RunRequest {
  Plan plan;
  std::vector<Selector> selectors;
  std::optional<std::uint64_t> expected_devices;
  std::optional<Seconds> deadline;
  std::vector<std::string> command;
  Seconds began{0};                   // by monotonic_now(); the deadline and the duration count from here
  std::optional<Census> census;       // where the caller has taken it already
  std::function<bool()> should_stop;  // optional; asked after each event
  bool has_hang_timeout = false;      // of the user's choosing
};

// `observer` gets each event with the report so far, and a run-wide Working event several times a second.
Report supervise(const RunRequest& request, const std::function<void(const Event&, const Report&)>& observer);

}  // namespace gpuvet
