// How long a compiler, or work on the host, may be silent. The watchdog and the test of links both use it.
#pragma once

#include <algorithm>

#include "base/quantity.hpp"

namespace gpuvet {

constexpr Seconds build_limit(Seconds hang_timeout) { return std::max(Seconds(120), 20 * hang_timeout); }

}  // namespace gpuvet
