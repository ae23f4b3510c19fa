// From what the user chose to the steps of a plan.
#pragma once

#include "model/plan.hpp"

namespace gpuvet {

// As on the command line, with lists already split at their commas.
struct Choices {
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> settings;  // CHECK.KEY=VALUE
  std::vector<std::string> cases;
  std::vector<std::string> skipped_cases;
  bool benchmarks = false;  // the checks of `gpuvet bench`, and no others
};

// Throws a UsageError, which names `option`, for a glob that matches no check.
void require_matching_checks(std::string_view option, const std::vector<std::string>& globs);

// Throws a UsageError for a choice that is malformed or has no effect.
std::vector<Step> plan_steps(Level level, const Choices& choices);

}  // namespace gpuvet
