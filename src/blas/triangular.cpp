// TRMM and TRSM as products, on a reduced problem.
#include "blas/multiplier.hpp"

namespace gpuvet::blas {
namespace {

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

}  // namespace

void Multiplier::multiply_triangle(const Problem& problem, Scalar alpha, bool unit) {
  if (problem.m <= limit()) return multiply({problem, alpha, 0, true, unit});
  // From the bottom up, since each row needs those above it as they were.
  const Halves halves = halve(problem, limit());
  multiply_triangle(halves.bottom, alpha, unit);
  multiply({halves.below, alpha, 1});
  multiply_triangle(halves.top, alpha, unit);
}

// Halving puts most of the work in a few large products.
void Multiplier::solve_triangle(const Problem& problem, Scalar alpha, const View& inverses) {
  if (problem.m <= inverse_block) {
    return multiply({{problem.m, problem.n, problem.m, inverses, problem.b, problem.b}, alpha, 0, true});
  }
  const Halves halves = halve(problem, inverse_block);
  solve_triangle(halves.top, alpha, inverses);
  multiply({halves.below, -1, alpha});
  solve_triangle(halves.bottom, 1, inverses.from(halves.top.m, 0));
}

}  // namespace gpuvet::blas
