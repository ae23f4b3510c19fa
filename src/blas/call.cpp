#include "blas/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "device/opencl/cl.hpp"

namespace gpuvet::blas {
namespace {

std::size_t triangle_order(const Call& call) { return call.side == Side::left ? call.m : call.n; }

// Whether the rows of op(matrix) are adjacent in memory.
bool runs_down(Layout layout, Transpose transpose) {
  return (layout == Layout::column_major) == (transpose == Transpose::none);
}

Extent extent_of(Layout layout, Transpose transpose, std::size_t rows, std::size_t columns) {
  return runs_down(layout, transpose) ? Extent{rows, columns} : Extent{columns, rows};
}

View view_of(const Matrix& matrix, Layout layout, Transpose transpose) {
  const View stored{matrix.buffer, static_cast<std::int64_t>(matrix.offset), 1,
                    static_cast<std::int64_t>(matrix.leading), transpose == Transpose::conjugate};
  return runs_down(layout, transpose) ? stored : stored.transposed();
}

View with_rows_reversed(const View& view, std::size_t rows) {
  View reversed = view.from(rows - 1, 0);
  reversed.row_step = -view.row_step;
  return reversed;
}

class Validator {
 public:
  Validator(const Call& call, cl_context context) : call_(call), context_(context) {}

  void require(bool holds, std::string_view argument, std::string_view complaint) const {
    if (holds) return;
    throw std::invalid_argument(
        fmt::format("{}: {} {}", routine_name(call_.routine, call_.type), argument, complaint));
  }

  template <class Enum>
  void require_one_of(Enum value, Enum last, std::string_view argument) const {
    require(value >= Enum{} && value <= last, argument, "is not one of its type's values");
  }

  void require_matrix(const std::string& name, const Matrix& matrix, Extent extent, bool used,
                      bool written) const {
    const std::size_t least = std::max<std::size_t>(extent.length, 1);
    require(matrix.leading >= least, name + ".leading",
            fmt::format("is {}, and must be at least {}", matrix.leading, least));
    if (!used) return;
    const std::string buffer = name + ".buffer";
    require(matrix.buffer != nullptr, buffer, "is null");
    require(fact<cl_mem_object_type>(matrix, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER, buffer, "is not a buffer");
    require(fact<cl_context>(matrix, CL_MEM_CONTEXT) == context_, buffer, "belongs to another context");
    const auto flags = fact<cl_mem_flags>(matrix, CL_MEM_FLAGS);
    const bool read = name != "c" || call_.beta != 0.0;
    require(!written || (flags & CL_MEM_READ_ONLY) == 0, buffer, "is read-only");
    require(!read || (flags & CL_MEM_WRITE_ONLY) == 0, buffer, "is write-only");
    const std::size_t held = fact<std::size_t>(matrix, CL_MEM_SIZE) / element_bytes(call_.type);
    // In this order, so that nothing overflows.
    const bool fits = matrix.offset <= held && extent.length <= held - matrix.offset &&
                      extent.lines - 1 <= (held - matrix.offset - extent.length) / matrix.leading;
    require(fits, buffer,
            fmt::format("holds {} elements, too few for {} lines of {} at offset {} and leading dimension {}",
                        held, extent.lines, extent.length, matrix.offset, matrix.leading));
  }

 private:
  template <class Fact>
  static Fact fact(const Matrix& matrix, cl_mem_info query) {
    std::array<Fact, 1> value{};
    const cl_int code = clGetMemObjectInfo(matrix.buffer, query, sizeof value, value.data(), nullptr);
    // Only that code is the caller's mistake.
    if (code != CL_INVALID_MEM_OBJECT) opencl::require_success(code, "clGetMemObjectInfo");
    return value[0];
  }

  const Call& call_;
  cl_context context_;
};

}  // namespace

std::string routine_name(Routine routine, Type type) {
  constexpr std::array names{"gemm", "trmm", "trsm"};
  return fmt::format("{}{}", "sdczi"[static_cast<int>(type)], names.at(static_cast<std::size_t>(routine)));
}

double operations_of(const Call& call) {
  const std::size_t depth = call.routine == Routine::gemm ? 2 * call.k : triangle_order(call);
  return static_cast<double>(call.m) * static_cast<double>(call.n) * static_cast<double>(depth) *
         (is_complex(call.type) ? 4 : 1);
}

Extents extents_of(const Call& call) {
  const Extent result = extent_of(call.layout, Transpose::none, call.m, call.n);
  if (call.routine != Routine::gemm) return {.a = {triangle_order(call), triangle_order(call)}, .b = result};
  return {extent_of(call.layout, call.transpose_a, call.m, call.k),
          extent_of(call.layout, call.transpose_b, call.k, call.n), result};
}

void validate(const Call& call, cl_context context) {
  const Validator check(call, context);
  const bool is_gemm = call.routine == Routine::gemm;
  check.require_one_of(call.layout, Layout::row_major, "layout");
  check.require_one_of(call.transpose_a, Transpose::conjugate, "transpose_a");
  check.require_one_of(call.transpose_b, Transpose::conjugate, "transpose_b");
  check.require_one_of(call.side, Side::right, "side");
  check.require_one_of(call.triangle, Triangle::lower, "triangle");
  check.require_one_of(call.diagonal, Diagonal::unit, "diagonal");
  check.require_one_of(call.path, Path::image, "options.path");
  check.require(call.type != Type::i || (is_gemm && call.path == Path::buffer), "options.path",
                "must be buffer for int32");
  for (const auto& [name, size] : {std::pair{"m", call.m}, {"n", call.n}, {"k", call.k}}) {
    check.require(size < std::size_t{1} << 48, name, "is negative or far too large");
  }
  const Extents extents = extents_of(call);
  const bool has_result = call.m > 0 && call.n > 0;
  const bool multiplies = has_result && call.alpha != 0.0 && (!is_gemm || call.k > 0);
  check.require_matrix("a", call.a, extents.a, multiplies, false);
  check.require_matrix("b", call.b, extents.b, is_gemm ? multiplies : has_result, !is_gemm);
  if (is_gemm) check.require_matrix("c", call.c, extents.c, has_result, true);
}

Problem reduce(const Call& call) {
  View a = view_of(call.a, call.layout, call.transpose_a);
  if (call.routine == Routine::gemm) {
    return {call.m,
            call.n,
            call.k,
            a,
            view_of(call.b, call.layout, call.transpose_b),
            view_of(call.c, call.layout, Transpose::none)};
  }
  View b = view_of(call.b, call.layout, Transpose::none);
  bool lower = (call.triangle == Triangle::lower) == (call.transpose_a == Transpose::none);
  const std::size_t order = triangle_order(call);
  if (call.side == Side::right) {
    a = a.transposed();
    b = b.transposed();
    lower = !lower;
  }
  if (!lower && order > 0) {
    a = with_rows_reversed(with_rows_reversed(a, order).transposed(), order).transposed();
    b = with_rows_reversed(b, order);
  }
  return {order, call.side == Side::left ? call.n : call.m, order, a, b, b};
}

}  // namespace gpuvet::blas
