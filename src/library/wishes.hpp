// The options of the C interface, which come as JSON.
#pragma once

#include "gpuvet/gpuvet.hpp"

namespace gpuvet {

struct Wishes {
  library::Options options;
  std::string format = "json";
};

// Null means no options. Throws std::invalid_argument.
Wishes read_wishes(const char* text);

}  // namespace gpuvet
