// TRMM and TRSM as products, on a reduced problem. Nothing here waits for the device.
#pragma once

#include "blas/multiplier.hpp"

namespace gpuvet::blas {

void multiply_triangle(Multiplier& multiplier, const Problem& problem, Scalar alpha, bool unit);

// `inverses` are those of the diagonal blocks of order `block`.
void solve_triangle(Multiplier& multiplier, const Problem& problem, Scalar alpha, const View& inverses,
                    std::size_t block);

}  // namespace gpuvet::blas
