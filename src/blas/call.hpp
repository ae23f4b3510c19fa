// A routine's arguments as data, and the one form to which all of their combinations reduce.
#pragma once

#include "gpuvet/blas.hpp"

namespace gpuvet::blas {

enum class Routine { gemm, trmm, trsm };
enum class Type { s, d, c, z, i };

constexpr bool is_complex(Type type) { return type == Type::c || type == Type::z; }
constexpr bool is_double(Type type) { return type == Type::d || type == Type::z; }
constexpr std::size_t parts_of(Type type) { return is_complex(type) ? 2 : 1; }
constexpr std::size_t part_bytes(Type type) { return is_double(type) ? 8 : 4; }
constexpr std::size_t element_bytes(Type type) { return parts_of(type) * part_bytes(type); }

// Holds a scalar of any type exactly.
using Scalar = std::complex<double>;

// GEMM ignores side, triangle and diagonal. TRMM and TRSM ignore transpose_b, k, beta and c.
struct Call {
  Routine routine = Routine::gemm;
  Type type = Type::s;
  Layout layout = Layout::column_major;
  Transpose transpose_a = Transpose::none;
  Transpose transpose_b = Transpose::none;
  Side side = Side::left;
  Triangle triangle = Triangle::lower;
  Diagonal diagonal = Diagonal::non_unit;
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  Scalar alpha = 1;
  Scalar beta = 0;
  Matrix a;
  Matrix b;
  Matrix c;
  Path path = Path::buffer;
  bool matrix_units = true;
};

// "ztrsm"
std::string routine_name(Routine routine, Type type);

// GEMM counts 2mnk operations, TRMM and TRSM the triangle's order times mn; complex, four times that.
double operations_of(const Call& call);

// A matrix as it is stored: `lines` runs of `length` elements, one leading dimension apart.
struct Extent {
  std::size_t length = 0;
  std::size_t lines = 0;
};
struct Extents {
  Extent a, b, c;
};
Extents extents_of(const Call& call);

// Throws std::invalid_argument, which names the argument. Buffers must belong to `context`.
void validate(const Call& call, cl_context context);

// Element (row, column) is element `offset + row * row_step + column * column_step` of the buffer, conjugated
// if `conjugate`. Steps may be negative.
struct View {
  cl_mem buffer = nullptr;
  std::int64_t offset = 0;
  std::int64_t row_step = 0;
  std::int64_t column_step = 0;
  bool conjugate = false;

  [[nodiscard]] View from(std::size_t row, std::size_t column) const {
    return {
        buffer,
        offset + static_cast<std::int64_t>(row) * row_step + static_cast<std::int64_t>(column) * column_step,
        row_step, column_step, conjugate};
  }
  [[nodiscard]] View transposed() const { return {buffer, offset, column_step, row_step, conjugate}; }
};

// GEMM is c = alpha a b + beta c, with a of m by k. TRMM and TRSM have a lower triangle a of m by m on the
// left of b, and k equal to m and c equal to b: the right side is the transposed problem, and an upper
// triangle is a lower one read backwards.
struct Problem {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  View a, b, c;
};
Problem reduce(const Call& call);

// TRSM inverts the diagonal blocks of the reduced triangle, counted from its first row. This is their order.
inline constexpr std::size_t inverse_block = 128;

}  // namespace gpuvet::blas
