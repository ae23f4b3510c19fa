#include "device/sum_rounding.hpp"

#include <cmath>

namespace gpuvet {
namespace {

using Method = SumRounding::Method;
using Terms = std::span<const Term>;

// Below that of any term.
constexpr int no_exponent = -400;

double two_to(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

// These give a multiple of two to the power of `last`.
double cut_off(double value, int last) {
  return static_cast<double>(static_cast<std::int64_t>(value * two_to(-last))) * two_to(last);
}
double rounded_down(double value, int last) { return std::floor(value * two_to(-last)) * two_to(last); }
double rounded(double value, int last) { return std::nearbyint(value * two_to(-last)) * two_to(last); }

// The largest exponent of every `stride`th term.
int top_of(Terms terms, std::size_t stride = 1) {
  int top = no_exponent;
  for (std::size_t index = 0; index < terms.size(); index += stride) {
    const Term& term = terms[index];
    top = std::max(top, term.left * term.right != 0 ? term.exponent : no_exponent);
  }
  return top;
}

double sum_cut_off(Terms terms, int last, std::size_t stride = 1) {
  const double scale = two_to(-last);
  std::int64_t sum = 0;
  for (std::size_t index = 0; index < terms.size(); index += stride)
    sum += static_cast<std::int64_t>(terms[index].left * terms[index].right * scale);
  return static_cast<double>(sum) * two_to(last);
}

double add_aligned(const SumRounding& rounding, Terms terms, double addend) {
  const RealFormat& result = rounding.instruction.result;
  const int top = std::max(top_of(terms), addend != 0 ? result.exponent_of(addend) : no_exponent);
  const int last = top - rounding.aligned_bits;
  const double sum = sum_cut_off(terms, last) + cut_off(addend, last);
  const int last_of_result = result.exponent_of(sum) - rounding.result_bits;
  // It gives no negative zero.
  return (result.bits == 16 ? rounded(sum, last_of_result) : cut_off(sum, last_of_result)) + 0.0;
}

// The even and the odd terms of fp8 have a sum each, and an addend far below them is dropped.
double add_staged(const SumRounding& rounding, Terms terms, double addend) {
  const int bits = rounding.aligned_bits;
  const std::size_t strands = rounding.instruction.left.bits == 8 ? 2 : 1;
  const int top_of_terms = top_of(terms);
  double sum = 0;
  for (std::size_t strand = 0; strand < strands; ++strand) {
    const Terms own = terms.subspan(strand);
    sum += rounded_down(sum_cut_off(own, top_of(own, strands) - bits, strands), top_of_terms - bits);
  }
  const int addend_exponent = rounding.instruction.result.exponent_of(addend);
  const int top = std::max(top_of_terms, addend_exponent);
  if (strands == 2 && addend_exponent < top - bits - 1) addend = 0;
  constexpr int sum_bits = 31;
  return static_cast<float>(rounded_down(sum, top - sum_bits) + rounded_down(addend, top - bits));
}

double flushed(const SumRounding& rounding, const RealFormat& format, double value) {
  return rounding.flushes_subnormals && std::abs(value) < two_to(format.lowest_exponent) ? 0 : value;
}

float add_in_pairs(const SumRounding& rounding, Terms terms) {
  const MatrixInstruction& of = rounding.instruction;
  const std::size_t half = terms.size() / 2;
  const float sum = half > 0
                        ? add_in_pairs(rounding, terms.first(half)) + add_in_pairs(rounding, terms.last(half))
                        : static_cast<float>(flushed(rounding, of.left, terms[0].left) *
                                             flushed(rounding, of.right, terms[0].right));
  return static_cast<float>(flushed(rounding, of.result, sum));
}

double add_block(const SumRounding& rounding, Terms terms, double addend) {
  const RealFormat& result = rounding.instruction.result;
  switch (rounding.method) {
    case Method::aligned:
      return add_aligned(rounding, terms, addend);
    case Method::staged:
      return add_staged(rounding, terms, addend);
    case Method::pairwise:
      return flushed(rounding, result,
                     static_cast<float>(flushed(rounding, result, addend)) + add_in_pairs(rounding, terms));
    case Method::fma:
      break;
  }
  if (result.bits == 64) return std::fma(terms[0].left, terms[0].right, addend);
  return std::fma(static_cast<float>(terms[0].left), static_cast<float>(terms[0].right),
                  static_cast<float>(addend));
}

// The terms in 16 bytes of a row.
std::size_t terms_of_a_vector(const MatrixInstruction& instruction) { return 128 / instruction.left.bits; }

std::optional<SumRounding> of_nvidia(std::uint32_t sm, const MatrixInstruction& instruction) {
  using enum MatrixInstruction::Kind;
  if (instruction.kind == sparse && sm != 90) return std::nullopt;
  SumRounding rounding{instruction, Method::aligned, instruction.terms, sm < 90 ? 24 : 25};
  if (sm < 90) rounding.block = std::min(instruction.terms, terms_of_a_vector(instruction));
  if (instruction.left.bits > 8) return rounding;
  if (instruction.left.bits == 4) return SumRounding{instruction, Method::aligned, instruction.terms, 35};
  if (instruction.left.lowest_exponent > -6) return std::nullopt;  // fp6, and fp4 in bytes
  // On these cards the driver's compiler makes a warp's product of fp8 from other instructions.
  if (sm >= 90 && sm < 120 && instruction.kind == plain) return std::nullopt;
  if (sm <= 90) rounding.aligned_bits = rounding.result_bits = 13;
  return rounding;
}

}  // namespace

std::optional<SumRounding> SumRounding::of(const Capabilities& device, const MatrixInstruction& instruction) {
  using enum InstructionSet;
  const InstructionSet set = device.instruction_set;
  if (set != ptx && set != cdna1 && set != cdna2 && set != cdna3) return std::nullopt;
  if (instruction.left.mantissa_bits >= 23) return SumRounding{instruction};
  if (set == ptx) return of_nvidia(device.sm, instruction);
  if (set == cdna3) return SumRounding{instruction, Method::staged, terms_of_a_vector(instruction), 24};
  return SumRounding{.instruction = instruction,
                     .method = Method::pairwise,
                     .block = instruction.terms / 4,
                     .flushes_subnormals = set == cdna2};
}

double SumRounding::sum(std::span<const Term> terms, double addend) const {
  for (std::size_t first = 0; first < terms.size(); first += block)
    addend = add_block(*this, terms.subspan(first, block), addend);
  return addend;
}

}  // namespace gpuvet
