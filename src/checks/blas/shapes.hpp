// The shapes and arguments that a routine is called with.
#pragma once

#include "blas/call.hpp"
#include "model/plan.hpp"

namespace gpuvet::blas {

// Up to this size, single precision leaves every shape some bits for an exact product.
inline constexpr std::uint64_t largest_size = 32768;

struct CaseShape {
  std::string name;
  Level level = Level::quick;  // the first that has it
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  std::size_t most_added = 0;  // to each of those, by the seed, which then pads the matrices too
};

// `size` is the side of the square one.
std::vector<CaseShape> all_shapes(std::size_t size);

// GEMM, TRMM and TRSM for each floating-point type, as calls with no other argument set.
std::vector<Call> all_routines();

// `base` gives the routine, type and path. The other arguments are drawn from the seed.
Call shaped_call(Call base, const CaseShape& shape, std::uint64_t seed);

// Square, with the plainest arguments.
Call plain_call(Call base, std::size_t size);

}  // namespace gpuvet::blas
