#include "checks/blas/rounded.hpp"

#include "checks/blas/bounds.hpp"
#include "checks/blas/exact.hpp"

namespace gpuvet::blas {
namespace {

// The real products that the host spends on one result.
constexpr ByLevel<std::uint64_t> reference_terms{1 << 21, 1 << 24, 1 << 26};

ProductOperands rounded_operands(const Call& call, std::uint64_t seed) {
  ProductOperands product = operands_of(call, seed);
  const auto widen = [&](Operand& operand) {
    operand.values = Values::full;
    operand.bits = precision_of(call.type) - 1;
  };
  widen(product.a);
  widen(product.b);
  if (product.c) widen(*product.c);
  if (call.routine == Routine::trsm) product.a.structure = Structure::dominant;
  return product;
}

// The sample's columns of a result, whole.
using Columns = std::vector<std::vector<Scalar>>;

void keep_sampled(Columns& kept, const Sample& sample, Type type, const Line& line) {
  const auto element = [&](std::size_t along) -> Scalar {
    if (!is_complex(type)) return value_of(type, line.parts[along]);
    return {value_of(type, line.parts[2 * along]), value_of(type, line.parts[2 * along + 1])};
  };
  for (std::size_t place = 0; place < kept.size(); ++place) {
    if (!line.down) {
      kept[place][line.index] = element(sample.columns[place]);
    } else if (line.index == sample.columns[place]) {
      for (std::size_t row = 0; row < line.length; ++row) kept[place][row] = element(row);
    }
  }
}

// Returns whether the two are the same, their values possible and their guards whole.
bool compare_runs(BlasRunner& runner, const Stored& first, const Stored& second, double limit,
                  const Sample& sample, Columns& sampled) {
  CheckContext& context = runner.context();
  const std::size_t parts = parts_of(first.type);
  const auto possible = [&](std::uint64_t bits) { return std::abs(value_of(first.type, bits)) <= limit; };
  Faults faults(runner, first, " (one run against another)");
  Faults second_guards(runner, second);
  Reader first_reader(context, first, &faults);
  Reader second_reader(context, second, &second_guards);
  while (const Line* line = first_reader.next()) {
    const Line* repeat = second_reader.next();
    keep_sampled(sampled, sample, first.type, *line);
    for (std::size_t index = 0; index < line->parts.size(); ++index) {
      const std::uint64_t one = line->parts[index];
      const std::uint64_t other = repeat->parts[index];
      if (one == other && possible(one)) continue;
      const std::uint64_t address = first.address(line->row(index / parts), line->column(index / parts));
      if (one != other) {
        faults.add_difference(address, index % parts, possible(one) ? one : other,
                              possible(one) ? other : one);
      } else {
        faults.add_impossible(address, index % parts, one, limit);
      }
    }
  }
  context.verified(first.size_bytes + second.size_bytes);
  const bool first_is_wrong = faults.report();
  return !second_guards.report() && !first_is_wrong;
}

}  // namespace

std::optional<Seconds> run_rounded(BlasRunner& runner, const Call& call, std::uint64_t seed) {
  CheckContext& context = runner.context();
  const ProductOperands product = rounded_operands(call, seed);
  const Storage first = runner.allocate(call);
  const Storage second = with_another_result(context.device(), first);
  const bool in_place = call.routine != Routine::gemm;
  runner.fill(first.a, product.a);
  if (!in_place) runner.fill(first.b, product.b);
  for (const Storage* storage : {&first, &second}) runner.fill(storage->c, in_place ? product.b : product.c);

  // A prime, so that no small number of tiles divides it.
  constexpr std::array<std::uint32_t, 4> shifts{1009, 2003, 3001, 4001};
  Rng rng(derive_seed(seed, "runs"));
  const Seconds first_time = runner.run(first.call);
  const Seconds second_time = runner.run_shifted(second.call, shifts.at(rng.below(shifts.size())));

  const Sample sample = choose_sample(product, at_level(reference_terms, context.level()), rng.next());
  Columns sampled(sample.columns.size(), std::vector<Scalar>(first.c.rows));
  if (!compare_runs(runner, first.c, second.c, largest_part(product), sample, sampled)) return std::nullopt;
  Faults faults(runner, first.c, " (beyond rounding)");
  context.on_host([&] { hold_to_bounds(product, sample, sampled, first.c, faults); });
  if (faults.report()) return std::nullopt;
  return std::min(first_time, second_time);
}

}  // namespace gpuvet::blas
