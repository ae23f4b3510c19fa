// Makes checks of named cases, each of which fails alone.
#pragma once

#include "checks/api/api_case.hpp"

namespace gpuvet::api {

// Calls `body` with the place of each of the check's cases. A crash, hang or failed call costs only that
// case.
void run_cases(CheckContext& context, const std::function<void(std::size_t)>& body);

// Gives `body` a fresh ApiCase for each of the check's rounds. Rounds go inside a case, since a restarted
// worker would otherwise meet the case that crashed again in the next round.
void run_case_rounds(CheckContext& context, const std::string& name, const opencl::Device& device,
                     const std::function<void(ApiCase&)>& body);

inline constexpr ByLevel<std::uint64_t> usual_rounds{1, 4, 32};
Parameter rounds_parameter(const ByLevel<std::uint64_t>& defaults = usual_rounds);

struct RoundTrip {
  std::string name;
  std::function<void(ApiCase&)> body;
};

// A check of every level. `round_seconds` is what one round of all its cases takes.
Check round_trip_check(std::string name, std::string summary, double round_seconds,
                       const std::vector<RoundTrip>& cases);

}  // namespace gpuvet::api
