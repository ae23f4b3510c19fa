// Does data cross the host link whole, and how fast? The kernels are those of the memory checks.
#pragma once

#include "checks/check.hpp"

namespace gpuvet::transfer {

std::vector<Check> checks();

Check pinned_check();
Check pageable_check();
Check mapped_check();
Check duplex_check();
Check copy_check();
Check latency_check();

}  // namespace gpuvet::transfer
