#include "blas/reference/product.hpp"

#include "base/lists.hpp"
#include "base/seed.hpp"
#include "os/parallel.hpp"

namespace gpuvet::blas {
namespace {

Residue residue_of(const Entry& entry) {
  return {static_cast<std::uint64_t>(entry.real), static_cast<std::uint64_t>(entry.imaginary)};
}

Residue residue_of(Scalar scalar) {
  return residue_of(
      Entry{static_cast<std::int64_t>(scalar.real()), static_cast<std::int64_t>(scalar.imag())});
}

inline void add_product(Residue& sum, const Residue& one, const Residue& other) {
  sum.real += one.real * other.real - one.imaginary * other.imaginary;
  sum.imaginary += one.real * other.imaginary + one.imaginary * other.real;
}

Residues times_column(const Entries& matrix, const Residues& column,
                      const std::function<void()>& checkpoint) {
  constexpr std::size_t rows_at_once = 1024;
  Residues result(matrix.rows());
  const std::vector<std::uint64_t> reals = transformed(column, &Residue::real);
  const auto dot = [&](std::size_t row) {
    if (matrix.is_plain()) return Residue{matrix.real_dot(row, reals)};
    Residue sum;
    for (std::size_t index = 0, end = matrix.row_end(row); index < end; ++index) {
      add_product(sum, residue_of(matrix.at(row, index)), column[index]);
    }
    return sum;
  };
  for (std::size_t first = 0; first < matrix.rows(); first += rows_at_once) {
    checkpoint();
    os::in_parallel(std::min(rows_at_once, matrix.rows() - first), matrix.columns(),
                    [&](std::size_t index) { result[first + index] = dot(first + index); });
  }
  return result;
}

// The matrix times a column, or a row times the matrix. A real matrix has a real vector.
Residues times_vector(const Entries& matrix, const Residues& vector, bool is_column,
                      const std::function<void()>& checkpoint) {
  if (is_column) return times_column(matrix, vector, checkpoint);
  Residues result(matrix.columns());
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    if (row % 256 == 0) checkpoint();
    for (std::size_t column = 0, end = matrix.row_end(row); column < end; ++column) {
      add_product(result[column], residue_of(matrix.at(row, column)), vector[row]);
    }
  }
  return result;
}

}  // namespace

ExactProduct::ExactProduct(const ProductOperands& product, std::uint64_t seed)
    : a_(product.a),
      b_(product.b),
      c_(product.c),
      alpha_(residue_of(product.alpha)),
      beta_(residue_of(product.beta)),
      seed_(seed) {}

std::uint32_t ExactProduct::weight_key(Axis axis) const {
  return static_cast<std::uint32_t>(derive_seed(seed_, static_cast<std::uint64_t>(axis)));
}

std::vector<std::uint64_t> ExactProduct::weights(Axis axis) const {
  std::vector<std::uint64_t> all(axis == Axis::rows ? b_.columns() : a_.rows());
  const std::uint32_t key = weight_key(axis);
  for (std::uint32_t index = 0; index < all.size(); ++index)
    all[index] = std::uint64_t{hash(key, 2 * index + 1)} << 32 | hash(key, 2 * index) | 1;
  return all;
}

Residues ExactProduct::sums(Axis axis, const std::function<void()>& checkpoint) const {
  const bool of_rows = axis == Axis::rows;
  const Residues vector = transformed(weights(axis), [](std::uint64_t weight) { return Residue{weight}; });
  Residues all(of_rows ? a_.rows() : b_.columns());
  const auto add = [&](const Residue& factor, const Residues& terms) {
    for (std::size_t index = 0; index < all.size(); ++index) add_product(all[index], factor, terms[index]);
  };
  const Residues inner = times_vector(of_rows ? b_ : a_, vector, of_rows, checkpoint);
  add(alpha_, times_vector(of_rows ? a_ : b_, inner, of_rows, checkpoint));
  if (c_) add(beta_, times_vector(*c_, vector, of_rows, checkpoint));
  return all;
}

Entry ExactProduct::element(std::size_t row, std::size_t column) const {
  Residue dot;
  for (std::size_t inner = 0; inner < a_.row_end(row); ++inner) {
    add_product(dot, residue_of(a_.at(row, inner)), residue_of(b_.at(inner, column)));
  }
  Residue sum;
  add_product(sum, alpha_, dot);
  if (c_) add_product(sum, beta_, residue_of(c_->at(row, column)));
  return {static_cast<std::int64_t>(sum.real), static_cast<std::int64_t>(sum.imaginary)};
}

}  // namespace gpuvet::blas
