#include "checks/burn/numbers.hpp"

#include <algorithm>
#include <cmath>

#include "base/seed.hpp"
#include "os/parallel.hpp"

namespace gpuvet::burn {
namespace {

// The largest crossing takes a core two seconds. The device waits for the first, and a run's end for the
// last, and many cards may share a core. So the host keeps to a time, and starts elsewhere for each set of
// inputs.
std::map<std::uint32_t, double> round_crossing(const Inputs& inputs, const Crossing& crossing,
                                               const blas::Summation& summation) {
  constexpr std::size_t least_elements = 128;
  const Seconds end = monotonic_now() + Seconds(0.4);
  const blas::Entries a(inputs.operands().a);
  const blas::Entries b(inputs.operands().b);
  const auto index_at = [&](std::size_t turn) {
    return static_cast<std::uint32_t>(((inputs.seed >> 32) + turn) % crossing.count());
  };
  std::vector<std::optional<double>> elements(crossing.count());
  os::in_parallel(elements.size(), inputs.size.depth, [&](std::size_t turn) {
    if (turn >= least_elements && monotonic_now() > end) return;
    elements[turn] = summation.element(a, b, crossing.row(index_at(turn)), crossing.column(index_at(turn)));
  });
  std::map<std::uint32_t, double> by_index;
  for (std::size_t turn = 0; turn < elements.size(); ++turn) {
    if (const std::optional<double>& element = elements[turn]) by_index[index_at(turn)] = *element;
  }
  return by_index;
}

}  // namespace

blas::ProductOperands Inputs::operands() const {
  const blas::FormatTraits traits = traits_of(format);
  blas::Operand a{.seed = derive_seed(seed, "a"), .rows = size.rows, .columns = size.depth};
  a.values = is_integer(format) ? blas::Values::wrapping
             : exact            ? blas::Values::integers
                                : blas::Values::full;
  a.bits = traits.mantissa_bits;
  a.exponent_bits = 1;
  if (a.values == blas::Values::integers) {
    // The sums of matrix units may keep a bit less than fp32.
    const int sum_bits =
        blas::precision_of(traits.result) - (format == blas::format_of(traits.result) ? 0 : 1);
    a.bits = std::min((sum_bits - blas::bits_to_reach(size.depth)) / 2, traits.mantissa_bits + 1);
    // The sums of fp8 keep 14 bits. With random signs, 32,768 terms of at most 4 reach 2^13 with a chance
    // under 10^-27.
    if (format == NumberFormat::fp8) a.bits = 1;
  }
  blas::Operand b = a;
  b.seed = derive_seed(seed, "b");
  b.rows = size.depth;
  b.columns = size.columns;
  for (blas::Operand* operand : {&a, &b}) {
    if (!wide || operand->values != blas::Values::full) continue;
    operand->exponent_bits = 3;
    const int lowest = traits.lowest_exponent + 7;
    operand->scale =
        lowest + static_cast<int>(Rng(operand->seed).below(traits.highest_exponent - lowest + 1));
  }
  return {a, b};
}

int Inputs::limit_exponent() const {
  const blas::ProductOperands both = operands();
  return (format == NumberFormat::fp64 ? 60 : 30) + both.a.scale + both.b.scale;
}

// Every kernel takes the terms in order, in slabs of at most 64, and may keep a second sum for a long stretch
// of them. So no intermediate value exceeds twice the largest partial sum, plus the slab's terms, plus the
// error so far. Each term is rounded at most twice, by under `unit` of that: four times the error of rounding
// to nearest, which covers matrix units that truncate, and the host's own rounding.
Estimate estimate_element(const Inputs& inputs, std::uint32_t row, std::uint32_t column) {
  constexpr std::uint32_t slab = 64;
  const long double unit = inputs.format == NumberFormat::fp64  ? 0x1p-51L
                           : inputs.format == NumberFormat::fp8 ? 0x1p-12L
                                                                : 0x1p-22L;
  const blas::Entries a(inputs.operands().a);
  const blas::Entries b(inputs.operands().b);
  Estimate estimate{row, column};
  long double largest = 0;
  for (std::uint32_t first = 0; first < inputs.size.depth; first += slab) {
    long double magnitude = 0;
    for (std::uint32_t term = first; term < std::min(first + slab, inputs.size.depth); ++term) {
      const long double product =
          static_cast<long double>(a.at(row, term).value().real()) * b.at(term, column).value().real();
      estimate.value += product;
      magnitude += std::abs(product);
    }
    estimate.bound += 2 * slab * unit * (2 * largest + magnitude + estimate.bound);
    largest = std::max(largest, std::abs(estimate.value));
  }
  return estimate;
}

Reference::Reference(const Inputs& of, const std::optional<blas::Summation>& summation) : inputs(of) {
  if (inputs.exact) row_sums = inputs.exact_product().sums(blas::Axis::rows);
  Rng rng(inputs.seed);
  while (!inputs.exact && estimates.size() < 32) {
    const auto row = static_cast<std::uint32_t>(rng.below(inputs.size.rows));
    estimates.push_back(
        estimate_element(inputs, row, static_cast<std::uint32_t>(rng.below(inputs.size.columns))));
  }
  if (inputs.exact || !summation) return;
  is_rounding_confirmed = summation->is_confirmed;
  rounded = round_crossing(inputs, crossing(), *summation);
}

}  // namespace gpuvet::burn
