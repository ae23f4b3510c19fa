// A call on integers so chosen that every partial sum is exact, in whatever order it is formed.
#pragma once

#include "checks/blas/blas_runner.hpp"
#include "checks/blas/checksums.hpp"

namespace gpuvet::blas {

// The call's operands, with neither their values' sizes nor the form of a triangle to solve chosen.
ProductOperands operands_of(const Call& call, std::uint64_t seed);

// With as many bits as the call's type allows. Alpha and beta must be small complex integers. For TRSM this
// is the product A X that makes the right-hand side.
ProductOperands exact_operands(const Call& call, std::uint64_t seed);

class ExactCase {
 public:
  // Takes the buffers, and fills those that the call only reads.
  ExactCase(BlasRunner& runner, const Call& call, std::uint64_t seed);

  struct Outcome {
    Seconds time{0};
    bool right = false;
  };
  // Fills the buffer that the call overwrites, makes the call and verifies it.
  Outcome run(Path path);

 private:
  bool verify_solution();

  BlasRunner& runner_;
  Storage storage_;
  ProductOperands product_;
  Checksums checksums_;
};

// The TRMM that makes the right-hand side of a TRSM.
Call making_call(Call solve);

}  // namespace gpuvet::blas
