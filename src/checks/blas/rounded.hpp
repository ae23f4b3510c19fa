// A call on full mantissas, which exercise the rounding that exact integers never reach.
#pragma once

#include "checks/blas/blas_runner.hpp"

namespace gpuvet::blas {

// Runs the call twice, with its tiles on different work-groups. The results must be the same bit for bit, and
// close to the host's. Returns the shorter time if they are.
std::optional<Seconds> run_rounded(BlasRunner& runner, const Call& call, std::uint64_t seed);

}  // namespace gpuvet::blas
