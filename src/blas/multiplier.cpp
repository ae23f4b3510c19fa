#include "blas/multiplier.hpp"

#include <algorithm>

#include "blas/tile_log.hpp"

namespace gpuvet::blas {
namespace {

// As in operand.cl.
enum Form : cl_uint {
  form_complex = 1,
  form_conjugate = 2,
  form_expanded = 4,
  form_lower = 8,
  form_unit = 16,
  form_right_lower = 32,
  form_whole_vectors = 64
};

cl_uint narrow(std::uint64_t count) { return static_cast<cl_uint>(count); }

// The host's memory may not be aligned for vectors.
bool is_aligned(cl_mem buffer) {
  return (cl::Buffer(buffer, true).getInfo<CL_MEM_FLAGS>() & CL_MEM_USE_HOST_PTR) == 0;
}

// c = alpha a b + beta c. An operand in c's buffer is copied before c is written, so c may be b.
struct MultiplyStep {
  Problem problem;
  Scalar alpha = 1;
  Scalar beta = 0;
  bool lower = false;  // a is a lower triangle
  bool unit = false;   // with ones on its diagonal
};

// An operand as the multiplying kernel reads it. operand.cl describes the layout.
struct Panels {
  std::array<cl_mem, 1> memory;
  std::array<cl_ulong, 4> layout;
};

// The triangle [top 0; below bottom], cut near its middle at a multiple of `unit_rows`.
struct Halves {
  Problem top, below, bottom;
};

Halves halve(const Problem& whole, std::size_t unit_rows) {
  const std::size_t cut = divide_up(whole.m, unit_rows) / 2 * unit_rows;
  const std::size_t rest = whole.m - cut;
  const View lower_rows = whole.b.from(cut, 0);
  return {{cut, whole.n, cut, whole.a, whole.b, whole.b},
          {rest, whole.n, cut, whole.a.from(cut, 0), whole.b, lower_rows},
          {rest, whole.n, rest, whole.a.from(cut, cut), lower_rows, lower_rows}};
}

class Multiplier {
 public:
  Multiplier(const cl::CommandQueue& queue, Kernels& kernels, const Scratch& scratch, const Call& call,
             const Controls& controls)
      : queue_(queue), kernels_(kernels), scratch_(scratch), call_(call), controls_(controls) {}

  void run(const Problem& problem) {
    if (out_of_order_) queue_.enqueueBarrierWithWaitList();
    const bool is_gemm = call_.routine == Routine::gemm;
    const bool unit = call_.diagonal == Diagonal::unit;
    if (is_gemm || problem.k == 0) return multiply({problem, call_.alpha, is_gemm ? call_.beta : 0});
    if (call_.routine == Routine::trmm) return multiply_triangle(problem, call_.alpha, unit);
    solve_triangle(problem, call_.alpha, invert_blocks(problem.a, problem.m, unit));
  }

 private:
  [[nodiscard]] std::array<cl_long, 4> encode(const View& view) const {
    const auto parts = static_cast<cl_long>(parts_);
    return {view.offset * parts, view.row_step * parts, view.column_step * parts, 0};
  }

  [[nodiscard]] std::size_t helper_group_size(std::size_t wanted) const {
    return std::max<std::size_t>(std::min(wanted, kernels_.helper_group_size) >> controls_.halvings, 1);
  }

  void launch(const opencl::RecordedLaunch& launch, double operations) {
    cl::Kernel kernel = launch.prepared();
    if (controls_.tracker != nullptr) {
      if (controls_.tracker->nearly_full()) controls_.tracker->confirm();
      controls_.tracker->issue(kernel, launch.groups);
    } else {
      opencl::LaunchTracker::waive(kernel);
    }
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, launch.groups * launch.group_size, launch.group_size);
    if (out_of_order_) queue_.enqueueBarrierWithWaitList();
    if (controls_.recording != nullptr) controls_.recording->push_back(launch);
    if (controls_.after_launch) controls_.after_launch(operations);
  }

  [[nodiscard]] opencl::Argument scalar(Scalar value) const {
    const auto as = [&](auto zero) {
      using Part = decltype(zero);
      return opencl::Argument::of(
          std::array{static_cast<Part>(value.real()), static_cast<Part>(value.imag())});
    };
    if (call_.type == Type::i) return as(cl_int{});
    return is_double(call_.type) ? as(cl_double{}) : as(cl_float{});
  }

  Panels panels_of(std::size_t side, const View& view, std::size_t rows, std::size_t terms, cl_uint form,
                   cl_mem result) {
    const Tiling& tiling = kernels_.tiling;
    const std::size_t tile = side == 0 ? tiling.tile_m : tiling.tile_n;
    const std::size_t width = 16 / part_bytes(call_.type);
    const auto first = static_cast<std::uint64_t>(view.offset);
    const auto term_step = static_cast<std::uint64_t>(view.column_step);
    const bool has_panels = terms > 0 && view.row_step == 1 && rows % tile == 0 &&
                            terms % tiling.depth == 0 && first % width == 0 && term_step % width == 0 &&
                            term_step <= UINT32_MAX;
    if (has_panels && call_.path == Path::buffer && parts_ == 1 && form == 0 && view.buffer != result &&
        is_aligned(view.buffer)) {
      return {{view.buffer}, {first / width, tile / width, term_step / width, 0}};
    }
    if (parts_ == 2)
      form |= form_complex | (side == 0 ? form_expanded : 0U) | (view.conjugate ? form_conjugate : 0U);
    const std::uint64_t vectors = round_up(rows * (side == 0 ? parts_ : 1), tile) / width;
    const std::uint64_t padded_terms = round_up(terms * parts_, tiling.depth);
    const std::size_t group_size = helper_group_size(kernels_.helper_group_size);
    const Panels packed{{scratch_.packed(call_.path, side)},
                        {0, padded_terms * tile / width, tile / width, 0}};
    if (terms == 0) return packed;
    launch(
        {kernels_.pack, divide_up(round_up(vectors, 4) * round_up(padded_terms, 8), group_size), group_size,
         opencl::arguments_of(
             packed.memory, std::array{view.buffer}, encode(view), std::array{narrow(rows), narrow(terms)},
             std::array{narrow(vectors), narrow(padded_terms), narrow(tile / width), 0U}, form)},
        0);
    return packed;
  }

  void multiply_piece(const MultiplyStep& product) {
    // The kernel's rows are those that are adjacent in the result; if need be it computes the transpose.
    const auto& [m, n, k, a, b, c] = product.problem;
    const bool swapped = std::abs(c.column_step) < std::abs(c.row_step);
    const std::size_t rows = swapped ? n : m;
    const std::size_t columns = swapped ? m : n;
    const cl_uint a_form = (product.lower ? form_lower : 0U) | (product.unit ? form_unit : 0U);
    Panels left = panels_of(swapped ? 1 : 0, a, m, k, a_form, c.buffer);
    Panels right = panels_of(swapped ? 0 : 1, b.transposed(), n, k, 0, c.buffer);
    if (swapped) std::swap(left, right);

    const Tiling& tiling = kernels_.tiling;
    std::array<cl_long, 4> view = encode(swapped ? c.transposed() : c);
    view[3] = parts_ == 2 ? 1 : view[1];
    if (parts_ == 1) view[1] *= 2;
    const std::uint64_t terms = round_up(k * parts_, tiling.depth);
    const auto width = static_cast<cl_long>(16 / part_bytes(call_.type));
    const bool whole_vectors =
        view[1] == 2 && view[3] == 1 && view[0] % width == 0 && view[2] % width == 0 && is_aligned(c.buffer);
    const cl_uint triangle = swapped ? form_right_lower : form_lower;
    const TileLog::Place log =
        controls_.tiles == nullptr
            ? TileLog::Place{}
            : controls_.tiles->add({swapped ? c.transposed() : c, element_bytes(call_.type), rows, columns,
                                    tiling.tile_m / parts_, tiling.tile_n});
    opencl::RecordedLaunch next{.kernel = kernels_.multiply,
                                .group_size = tiling.group_size(),
                                .arguments = opencl::arguments_of(
                                    std::array{c.buffer}, left.memory, right.memory, left.layout,
                                    right.layout, view, std::array{narrow(rows * parts_), narrow(columns)},
                                    narrow(terms), scalar(k > 0 ? product.alpha : 0), scalar(product.beta),
                                    (parts_ == 2 ? form_complex : 0U) | (product.lower ? triangle : 0U) |
                                        (whole_vectors ? form_whole_vectors : 0U),
                                    log.buffer, log.first, 0U),
                                .shifts_tiles = true};

    const std::uint64_t tiles = divide_up(rows * parts_, tiling.tile_m) * divide_up(columns, tiling.tile_n);
    const auto tile_operations =
        static_cast<double>(2 * tiling.tile_m * tiling.tile_n * std::max<std::uint64_t>(terms, 1));
    for (std::uint64_t done = 0; done < tiles;) {
      next.groups = static_cast<std::uint64_t>(
          std::clamp(controls_.launch_operations / tile_operations, 1.0, static_cast<double>(tiles - done)));
      next.arguments.back() = opencl::Argument::of(narrow(done + controls_.tile_shift % tiles));
      launch(next, static_cast<double>(next.groups) * tile_operations / (product.lower ? 2 : 1));
      done += next.groups;
    }
  }

  // A triangle's order must be within the limit. Other sizes are cut to it.
  void multiply(const MultiplyStep& product) {
    const Problem& whole = product.problem;
    for (std::size_t column = 0; column < whole.n; column += limit_) {
      for (std::size_t row = 0; row < whole.m; row += limit_) {
        // With no terms there is still one piece, which scales the result.
        for (std::size_t term = 0; term == 0 || term < whole.k; term += limit_) {
          multiply_piece({{std::min(limit_, whole.m - row), std::min(limit_, whole.n - column),
                           std::min(limit_, whole.k - term), whole.a.from(row, term),
                           whole.b.from(term, column), whole.c.from(row, column)},
                          product.alpha,
                          term == 0 ? product.beta : 1,
                          product.lower,
                          product.unit});
        }
      }
    }
  }

  // Returns the inverses, stacked: that of the block at row r starts at row r, column 0.
  View invert_blocks(const View& triangle, std::size_t order, bool unit) {
    constexpr std::size_t block = inverse_block;
    // Small groups spread this serial work over more compute units.
    const std::size_t group_size = helper_group_size(32);
    launch({kernels_.invert, divide_up(order, group_size), group_size,
            opencl::arguments_of(std::array{scratch_.inverses()}, std::array{triangle.buffer},
                                 encode(triangle), narrow(order), narrow(block),
                                 (parts_ == 2 ? form_complex : 0U) | (unit ? form_unit : 0U))},
           0);
    return {scratch_.inverses(), 0, static_cast<std::int64_t>(block), 1, triangle.conjugate};
  }

  void multiply_triangle(const Problem& problem, Scalar alpha, bool unit) {
    if (problem.m <= limit_) return multiply({problem, alpha, 0, true, unit});
    // From the bottom up, since each row needs those above it as they were.
    const Halves halves = halve(problem, limit_);
    multiply_triangle(halves.bottom, alpha, unit);
    multiply({halves.below, alpha, 1});
    multiply_triangle(halves.top, alpha, unit);
  }

  // Halving puts most of the work in a few large products. `inverses` are those of the diagonal blocks.
  void solve_triangle(const Problem& problem, Scalar alpha, const View& inverses) {
    if (problem.m <= inverse_block) {
      return multiply({{problem.m, problem.n, problem.m, inverses, problem.b, problem.b}, alpha, 0, true});
    }
    const Halves halves = halve(problem, inverse_block);
    solve_triangle(halves.top, alpha, inverses);
    multiply({halves.below, -1, alpha});
    solve_triangle(halves.bottom, 1, inverses.from(halves.top.m, 0));
  }

  const cl::CommandQueue& queue_;
  Kernels& kernels_;
  const Scratch& scratch_;
  const Call& call_;
  const Controls& controls_;
  std::size_t parts_ = parts_of(call_.type);
  std::size_t limit_ = scratch_.limit(call_);
  bool out_of_order_ = (queue_.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
};

}  // namespace

void enqueue_problem(const cl::CommandQueue& queue, Kernels& kernels, const Scratch& scratch,
                     const Call& call, const Problem& problem, const Controls& controls) {
  Multiplier(queue, kernels, scratch, call, controls).run(problem);
}

}  // namespace gpuvet::blas
