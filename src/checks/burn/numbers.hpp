// The operands of a burn, and what the host derives from their seed alone.
#pragma once

#include <map>

#include "blas/matrix_units.hpp"
#include "blas/reference/product.hpp"

namespace gpuvet::burn {

using blas::NumberFormat;

struct ProductSize {
  std::uint32_t rows = 0;     // of the left operand
  std::uint32_t columns = 0;  // rows of the right one, a power of two
  std::uint32_t depth = 0;    // a power of two

  [[nodiscard]] double operations() const { return 2.0 * rows * columns * depth; }
};

// Exact inputs are non-zero integers so small that every partial sum, in any order, is representable. The
// others have random signs and full mantissas, and magnitudes from 0.5 to 2. Integer formats are always
// exact, and use all their bits.
struct Inputs {
  NumberFormat format = NumberFormat::fp32;
  ProductSize size;
  bool exact = true;
  std::uint64_t seed = 0;
  // Inputs that are not exact then span eight exponents, which the seed places anywhere in the format's
  // range.
  bool wide = false;

  [[nodiscard]] blas::ProductOperands operands() const;
  // No element of a right result reaches two to this power.
  [[nodiscard]] int limit_exponent() const;
  [[nodiscard]] blas::ExactProduct exact_product() const { return {operands(), seed}; }
};

struct Estimate {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  long double value = 0;
  long double bound = 0;  // on the error of a correct device
};

// For inputs that are not exact.
Estimate estimate_element(const Inputs& inputs, std::uint32_t row, std::uint32_t column);

// The elements of a result that the host rounds as the device does. They cross every row and every column, so
// that each operand has a part in one. operands.cl has the same steps.
struct Crossing {
  ProductSize size;
  std::uint32_t key = 0;

  [[nodiscard]] std::uint32_t count() const { return std::max(size.rows, size.columns); }
  [[nodiscard]] std::uint32_t row(std::uint32_t index) const { return index % size.rows; }
  [[nodiscard]] std::uint32_t column(std::uint32_t index) const {
    return (index * (key >> 16 | 1) + key) % size.columns;
  }
};

// It needs no device, so it can be ready before the device is.
struct Reference {
  explicit Reference(const Inputs& of, const std::optional<blas::Summation>& summation = {});

  [[nodiscard]] Crossing crossing() const { return {inputs.size, static_cast<std::uint32_t>(inputs.seed)}; }

  Inputs inputs;
  blas::Residues row_sums;          // for exact inputs
  std::vector<Estimate> estimates;  // of a sample, for the others
  // Where the summation is known, the elements of their crossing by index. A slow host does only a part.
  std::map<std::uint32_t, double> rounded;
  bool is_rounding_confirmed = false;
};

}  // namespace gpuvet::burn
