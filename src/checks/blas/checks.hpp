// The matrix checks. docs/checks-blas.md says what each one proves.
#pragma once

#include "checks/check.hpp"

namespace gpuvet::matrices {

Check igemm_check();
// blas.sgemm.buffer to blas.ztrsm.image.
std::vector<Check> routine_checks();
// bench.sgemm to bench.ztrsm.
std::vector<Check> path_benchmarks();

inline std::vector<Check> checks() {
  return concatenate({{igemm_check()}, routine_checks(), path_benchmarks()});
}

}  // namespace gpuvet::matrices
