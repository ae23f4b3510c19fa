// The memory figures of `gpuvet bench`.
#pragma once

#include "checks/check.hpp"

namespace gpuvet::memory {

Check rates_benchmark();

}  // namespace gpuvet::memory
