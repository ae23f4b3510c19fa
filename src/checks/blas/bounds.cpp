#include "checks/blas/bounds.hpp"

#include <cmath>

#include "os/parallel.hpp"

namespace gpuvet::blas {
namespace {

using Wide = std::complex<long double>;
using Scalars = std::vector<Scalar>;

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

double largest_part(const ProductOperands& product) {
  if (product.a.structure == Structure::dominant) return 3 * right_side_limit(product);
  // A term is under 8, and rounding cannot double the sum.
  const auto depth = static_cast<double>(product.a.columns);
  return 2 * (8 * depth * weight_of(product.alpha) + 2 * weight_of(product.beta));
}

void hold_to_bounds(const ProductOperands& product, const Sample& sample, const std::vector<Scalars>& actual,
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

}  // namespace gpuvet::blas
