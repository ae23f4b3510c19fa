#include "checks/blas/exact.hpp"

namespace gpuvet::blas {
namespace {

int bits_of_factor(Scalar factor) { return bits_to_reach(static_cast<std::uint64_t>(weight_of(factor))); }

}  // namespace

ProductOperands operands_of(const Call& call, std::uint64_t seed) {
  const Problem problem = reduce(call);
  const auto operand = [&](const char* name, std::size_t rows, std::size_t columns) {
    return Operand{derive_seed(seed, name), rows, columns, is_complex(call.type)};
  };
  ProductOperands product{
      .a = operand("a", problem.m, problem.k), .b = operand("b", problem.k, problem.n), .alpha = call.alpha};
  if (call.routine != Routine::gemm) {
    product.a.structure = Structure::triangle;
    product.a.unit = call.diagonal == Diagonal::unit;
  } else if (call.beta != 0.0) {
    product.c = operand("c", problem.m, problem.n);
    product.beta = call.beta;
  }
  return product;
}

ProductOperands exact_operands(const Call& call, std::uint64_t seed) {
  ProductOperands product = operands_of(call, seed);
  const bool solves = call.routine == Routine::trsm;
  const int precision = precision_of(call.type);
  const int scaled = precision - bits_of_factor(call.alpha);
  // Where the sum is added to something, each has half of the range.
  const int bits =
      scaled - bits_to_reach(product.a.columns * parts_of(call.type)) - (product.c || solves ? 1 : 0);
  if (bits < 2) throw std::logic_error("the matrices are too large for an exact product");
  product.b.bits = bits / 2;
  if (product.c) product.c->bits = precision - 1 - bits_of_factor(call.beta);
  if (solves) {
    // Row j of a block's right-hand side is at most 2j + 1 times x, and its inverse doubles their sum.
    const std::size_t order = std::min(product.a.rows, inverse_block);
    product.b.bits = std::min(product.b.bits, scaled - bits_to_reach(2 * order * order));
    product.a.structure = Structure::solvable;
    product.alpha = 1;
  }
  product.a.bits = bits - product.b.bits;
  return product;
}

Call making_call(Call solve) {
  solve.routine = Routine::trmm;
  solve.alpha = 1;
  return solve;
}

ExactCase::ExactCase(BlasRunner& runner, const Call& call, std::uint64_t seed)
    : runner_(runner),
      storage_(runner.allocate(call)),
      product_(exact_operands(call, seed)),
      checksums_(product_, derive_seed(seed, "weights")) {
  runner_.fill(storage_.a, product_.a);
  if (call.routine == Routine::gemm) runner_.fill(storage_.b, product_.b);
}

// A TRMM makes the right-hand side of a solve. It is verified too, so that the solve is not blamed for its
// fault.
ExactCase::Outcome ExactCase::run(Path path) {
  storage_.call.path = path;
  runner_.fill(storage_.c, storage_.call.routine == Routine::gemm ? product_.c : product_.b);
  const bool solves = storage_.call.routine == Routine::trsm;
  if (solves) runner_.run(making_call(storage_.call));
  const bool loaded =
      !solves || checksums_.verify(runner_, storage_.c, " (as it made the right-hand side of a solve)");
  const Seconds time = runner_.run(storage_.call);
  return {time, loaded && (solves ? verify_solution() : checksums_.verify(runner_, storage_.c))};
}

bool ExactCase::verify_solution() {
  CheckContext& context = runner_.context();
  const Entries solution(product_.b);
  const Scalar alpha = storage_.call.alpha;
  Faults faults(runner_, storage_.c);
  compare_elements(
      {context, storage_.c, &faults}, storage_.c, faults,
      [&](std::size_t row, std::size_t column) { return alpha * solution.at(row, column).value(); });
  context.verified(storage_.c.size_bytes);
  return !faults.report();
}

}  // namespace gpuvet::blas
