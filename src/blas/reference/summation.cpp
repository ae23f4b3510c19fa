#include "blas/reference/summation.hpp"

namespace gpuvet::blas {

// No operand of a check is subnormal, so all formats can have the range of their results.
MatrixInstruction instruction_for(NumberFormat format, std::size_t terms) {
  const FormatTraits traits = traits_of(format);
  const RealFormat result = is_double(traits.result) ? RealFormat{64, 52, -1022} : RealFormat{};
  const RealFormat operand{static_cast<int>(8 * traits.bytes), traits.mantissa_bits, result.lowest_exponent};
  return {operand, operand, result, terms};
}

double Summation::element(const Entries& a, const Entries& b, std::size_t row, std::size_t column) const {
  const MatrixInstruction& instruction = rounding.instruction;
  std::vector<Term> terms;
  terms.reserve(a.columns());
  for (std::size_t run = 0; run < a.columns(); run += order.size()) {
    for (const std::uint32_t place : order) {
      terms.push_back(instruction.term_of(a.at(row, run + place).value().real(),
                                          b.at(run + place, column).value().real()));
    }
  }
  double total = 0;
  for (std::span<const Term> rest = terms; !rest.empty();) {
    const std::span<const Term> part = rest.first(std::min(stretch, rest.size()));
    total += rounding.sum(part, 0);
    if (instruction.result.bits == 32) total = static_cast<float>(total);
    rest = rest.subspan(part.size());
  }
  return total;
}

}  // namespace gpuvet::blas
