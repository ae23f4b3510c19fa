// How a kernel rounds one element of a product, so that the host can give its very bits.
#pragma once

#include "blas/reference/operand.hpp"
#include "device/sum_rounding.hpp"

namespace gpuvet::blas {

// One that takes that many terms of the format.
MatrixInstruction instruction_for(NumberFormat format, std::size_t terms);

struct Summation {
  SumRounding rounding;
  // The kernel takes each run of this many terms in this order.
  std::vector<std::uint32_t> order{0};
  // It sums at most this many terms from zero, and then adds them to the rest.
  std::size_t stretch = SIZE_MAX;
  bool is_confirmed = false;  // see Capabilities::is_confirmed()

  [[nodiscard]] double element(const Entries& a, const Entries& b, std::size_t row, std::size_t column) const;
};

}  // namespace gpuvet::blas
