#include "checks/blas/rounded.hpp"

#include <cmath>

#include "checks/blas/exact.hpp"
#include "os/parallel.hpp"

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

using Wide = std::complex<long double>;
using Scalars = std::vector<Scalar>;
using Columns = std::vector<Scalars>;  // those of a result that the sample has, whole

// What `count` roundings can do to a term. The unit is doubled, which covers the host's roundings too.
double gamma_of(Type type, std::size_t count) {
  const double sum = std::ldexp(static_cast<double>(count), 1 - precision_of(type));
  return sum / (1 - sum);
}

// At least the modulus of any element of alpha B.
double right_side_limit(const ProductOperands& product) {
  return weight_of(product.alpha) * (product.b.complex ? 3 : 2);
}

double residual_bound(const ProductOperands& product, Type type) {
  const std::size_t parts = parts_of(type);
  const std::size_t order = product.a.rows;
  const double updates = gamma_of(type, parts * order + 8);
  const double inverses = gamma_of(type, parts * std::min(order, inverse_block) + 16);
  return right_side_limit(product) * std::sqrt(static_cast<double>(parts)) * (2.5 * updates + 40 * inverses);
}

// One index from each of `count` equal stretches.
std::vector<std::size_t> spread_over(std::size_t size, std::size_t count, Rng& rng) {
  std::vector<std::size_t> chosen(count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t from = index * size / count;
    chosen[index] = from + rng.below((index + 1) * size / count - from);
  }
  return chosen;
}

struct Dot {
  Wide sum;
  double weight = 0;  // of all terms
};

Dot dot_of(const Scalars& one, const Scalars& other, std::size_t count, bool complex) {
  long double real = 0;
  long double imaginary = 0;
  double weight = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const Wide left = one[index];
    const Wide right = other[index];
    real += left.real() * right.real();
    if (complex) {
      real -= left.imag() * right.imag();
      imaginary += left.real() * right.imag() + left.imag() * right.real();
    }
    weight += weight_of(one[index]) * weight_of(other[index]);
  }
  return {{real, imaginary}, weight};
}

// An element's value, and how far each of its parts may be from that.
struct Reference {
  Wide value;
  double bound = 0;
};

Reference product_reference(const ProductOperands& product, Type type, const Scalars& row,
                            const Scalars& column, Scalar before) {
  const Dot dot = dot_of(row, column, row.size(), product.a.complex);
  const double weight = weight_of(product.alpha) * dot.weight + weight_of(product.beta) * weight_of(before);
  return {Wide(product.alpha) * dot.sum + Wide(product.beta) * Wide(before),
          gamma_of(type, parts_of(type) * row.size() + 8) * weight};
}

// The value that would leave the row no residual, given the device's values above it.
Reference solve_reference(const ProductOperands& product, Type type, const Scalars& row,
                          const Scalars& solution, Scalar right_side) {
  const Dot dot = dot_of(row, solution, row.size() - 1, product.a.complex);
  return {(Wide(product.alpha) * Wide(right_side) - dot.sum) / Wide(row.back()),
          residual_bound(product, type) / std::abs(row.back())};
}

// What no part of the result can exceed.
double largest_part(const ProductOperands& product) {
  if (product.a.structure == Structure::dominant) return 3 * right_side_limit(product);
  // A term is under 8, and rounding cannot double the sum.
  const auto depth = static_cast<double>(product.a.columns);
  return 2 * (8 * depth * weight_of(product.alpha) + 2 * weight_of(product.beta));
}

// A product whose triangle is dominant stands for the solve A X = alpha B.
void hold_to_bounds(const ProductOperands& product, const Sample& sample, const Columns& actual,
                    const Stored& result, Faults& faults) {
  const Entries a(product.a);
  const Entries b(product.b);
  const std::optional<Entries> c(product.c);
  std::vector<Scalars> b_columns;
  for (const std::size_t column : sample.columns) {
    Scalars& values = b_columns.emplace_back(b.rows());
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = b.at(row, column).value();
  }
  std::vector<std::vector<Reference>> references(sample.rows.size());
  os::in_parallel(
      sample.rows.size(), sample.columns.size() * a.columns() * parts_of(result.type),
      [&](std::size_t index) {
        const std::size_t row = sample.rows[index];
        Scalars a_row(a.row_end(row));
        for (std::size_t column = 0; column < a_row.size(); ++column)
          a_row[column] = a.at(row, column).value();
        for (std::size_t place = 0; place < sample.columns.size(); ++place) {
          references[index].push_back(
              product.a.structure == Structure::dominant
                  ? solve_reference(product, result.type, a_row, actual[place], b_columns[place][row])
                  : product_reference(product, result.type, a_row, b_columns[place],
                                      c ? c->at(row, sample.columns[place]).value() : 0));
        }
      });
  for (std::size_t index = 0; index < sample.rows.size(); ++index) {
    const std::size_t row = sample.rows[index];
    for (std::size_t place = 0; place < sample.columns.size(); ++place) {
      const std::size_t column = sample.columns[place];
      const Reference& reference = references[index][place];
      const auto hold = [&](std::size_t part, long double expected, double value) {
        if (std::abs(value - expected) <= reference.bound) return;
        const std::uint64_t nearest = bits_of(result.type, static_cast<double>(expected));
        faults.add_part(
            result.address(row, column), part, nearest, bits_of(result.type, value),
            static_cast<double>(reference.bound + std::abs(expected - value_of(result.type, nearest))));
      };
      hold(0, reference.value.real(), actual[place][row].real());
      if (product.a.complex) hold(1, reference.value.imag(), actual[place][row].imag());
    }
  }
}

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

Sample choose_sample(const ProductOperands& product, std::uint64_t terms, std::uint64_t seed) {
  const std::size_t m = product.a.rows;
  const std::size_t n = product.b.columns;
  const std::size_t count = divide_up(terms, product.a.columns * (product.a.complex ? 4 : 1));
  const auto side = static_cast<std::size_t>(std::sqrt(static_cast<double>(count)));
  const std::size_t rows = std::min(m, count / std::min(n, side));
  Rng rng(seed);
  return {spread_over(m, rows, rng), spread_over(n, std::min(n, count / rows), rng)};
}

std::optional<Seconds> run_rounded(BlasRunner& runner, const Call& call, std::uint64_t seed) {
  CheckContext& context = runner.context();
  const ProductOperands product = rounded_operands(call, seed);
  const Storage first = runner.allocate(call);
  const bool in_place = call.routine != Routine::gemm;
  Call again = first.call;
  (in_place ? again.b : again.c).buffer = nullptr;
  const Storage second = allocate_storage(context.device(), again);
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
