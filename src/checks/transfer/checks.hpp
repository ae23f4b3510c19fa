// Does data cross the host link whole, and how fast? The kernels are those of the memory checks.
#pragma once

#include "checks/check.hpp"

namespace gpuvet::transfer {

Check pinned_check();
Check pageable_check();
Check mapped_check();
Check duplex_check();
Check copy_check();
Check latency_check();

inline std::vector<Check> checks() {
  return {pinned_check(), pageable_check(), mapped_check(), duplex_check(), copy_check(), latency_check()};
}

}  // namespace gpuvet::transfer
