// The loads that burn.ramp holds, one after the other and each for the same time.
#pragma once

#include <vector>

#include "base/seed.hpp"

namespace gpuvet::burn {

// In percent: a climb from 5 to 100, and then as many jumps between light and heavy loads.
inline std::vector<double> ramp_loads(std::uint64_t seed) {
  constexpr std::uint64_t climb = 20;
  Rng rng(seed);
  std::vector<double> loads(2 * climb);
  for (std::uint64_t step = 0; step < climb; ++step) {
    loads[step] = static_cast<double>(5 * (step + 1));
    loads[climb + step] = static_cast<double>((step % 2 == 0 ? 5 : 75) + 5 * rng.below(6));
  }
  return loads;
}

}  // namespace gpuvet::burn
