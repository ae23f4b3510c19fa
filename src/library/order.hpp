// From the caller's options to a checked plan.
#pragma once

#include "gpuvet/gpuvet.hpp"
#include "model/plan.hpp"

namespace gpuvet {

struct Order {
  Plan plan;
  std::vector<std::string> words;  // the same options on a command line
  bool has_hang_timeout = false;   // of the caller's choosing
};

// Throws std::invalid_argument, with the command line's message.
Order make_order(const library::Options& options);

}  // namespace gpuvet
