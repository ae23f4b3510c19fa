// A call on full mantissas, which exercise the rounding that exact integers never reach.
// docs/development/error-bounds.md proves the bounds on its error.
#pragma once

#include "blas/reference/product.hpp"
#include "checks/blas/blas_runner.hpp"

namespace gpuvet::blas {

// The elements where some rows and some columns cross, both in rising order.
struct Sample {
  std::vector<std::size_t> rows;
  std::vector<std::size_t> columns;
};

// Every element if that takes at most `terms` real products, or else an evenly spread choice.
Sample choose_sample(const ProductOperands& product, std::uint64_t terms, std::uint64_t seed);

// Runs the call twice, with its tiles on different work-groups. The results must be the same bit for bit, and
// close to the host's. Returns the shorter time if they are.
std::optional<Seconds> run_rounded(BlasRunner& runner, const Call& call, std::uint64_t seed);

}  // namespace gpuvet::blas
