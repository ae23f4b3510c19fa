// The forms that multiply matrices: which operands make a result, and how their sum is rounded.
#include <algorithm>
#include <cmath>

#include "search/forms/expected.hpp"

namespace gpuvet::search {
namespace {

using Factors = std::vector<std::array<Real, 2>>;

// Lanes i, i + 16 and so on share row i of A and column i of B, except that on RDNA 3 lane i has all of them.
// A lane has results of one column.
Factors amd_factors(const Trial& trial, int index) {
  const Form& form = trial.form;
  const int part = static_cast<int>(trial.position / 16);
  const int parts = static_cast<int>(form.block() / 16);
  const bool takes_turns = form.has("rdna3") || form.has("f64");
  const int row = takes_turns ? index * parts + part : part * form.result.count + index;
  Factors factors;
  for (int lanes = 0; lanes < (form.has("rdna3") ? 1 : parts) * 16; lanes += 16) {
    for (int term = 0; term < form.operands[0].count; ++term) {
      factors.push_back({form.operands[0].decode(trial.operand_at(lanes + row, 0, term)),
                         form.operands[1].decode(trial.operand_at(lanes + trial.position % 16, 1, term))});
    }
  }
  return factors;
}

// A lane has a column of B and of the results, and a share of each of the eight rows of A.
Factors intel_factors(const Trial& trial, int index) {
  const Form& form = trial.form;
  const int share = form.operands[0].count / 8;
  Factors factors(form.operands[1].count);
  for (int term = 0; term < form.operands[1].count; ++term) {
    factors[term] = {form.operands[0].decode(trial.operand_at(term / share, 0, index * share + term % share)),
                     form.operands[1].decode(trial.operand(1, term))};
  }
  return factors;
}

// As tensor_memory.cl stages them.
Factors tensor_factors(const Trial& trial, int index) {
  const NumberType& type = trial.form.operands[0];
  Factors factors;
  for (std::uint32_t half = 0; half < 2; ++half) {
    for (int term = 0; term < type.count; ++term) {
      factors.push_back({type.decode(trial.operand_at((trial.position + 8 * half) % 128, 0, term)),
                         type.decode(trial.operand_at(index + 4 * half, 1, term))});
    }
  }
  return factors;
}

// The two factors of each term of one result. In all of NVIDIA's layouts, four neighbouring lanes hold a row
// of A or a column of B. A's registers take turns between the upper and the lower eight rows.
Factors factors_of(const Trial& trial, int index) {
  const Form& form = trial.form;
  if (form.dialect == Dialect::intel) return intel_factors(trial, index);
  if (form.dialect == Dialect::amd) return amd_factors(trial, index);
  if (form.needs.tensor_columns > 0) return tensor_factors(trial, index);
  const NumberType& left = form.operands.at(0);
  const int in_register = left.count / left.registers();
  const int halves = form.result.count / 2;
  const std::uint32_t row_lanes = trial.position / 4 * 4;
  const std::uint32_t column_lanes = (trial.position % 4 * 2 + index % 2) * 4;
  const auto number = [&](std::size_t which, std::uint32_t lanes, int term, int stride, int first) {
    const int in_lane = (term / (4 * in_register) * stride + first) * in_register + term % in_register;
    return form.operands[which].decode(trial.operand_at(lanes + term / in_register % 4, which, in_lane));
  };
  Factors factors;
  const int terms = left.count * 4 / halves;
  factors.reserve(static_cast<std::size_t>(terms));
  for (int term = 0; term < terms; ++term) {
    // The catalogue's sparse forms say that A holds the odd terms.
    factors.push_back({number(0, row_lanes, term, halves, index / 2),
                       number(1, column_lanes, form.has("sp") ? 2 * term + 1 : term, 1, 0)});
  }
  return factors;
}

// The scale of one block of a row or a column, as ptx.cl makes it from a word of the third operand.
double block_scale(const Form& form, std::uint64_t word, std::size_t block) {
  static const NumberType e4m3 = NumberType::parse("e4m3");
  const std::uint32_t byte = (static_cast<std::uint32_t>(word) * 0x9e3779b1U >> 8 * block) & 0xff;
  return form.has("ue4m3") ? static_cast<double>(e4m3.decode((byte >> 2) + 0x18))
                           : std::ldexp(1, static_cast<int>(byte >> 5) - 3);
}

// What the terms of each block are multiplied by. Of the four lanes that hold a row, the first has the scales
// of the upper row and the second those of the lower.
std::vector<Term> scales_of(const Trial& trial, int index) {
  const Form& form = trial.form;
  if (!form.has("block_scale")) return {{1, 1}};
  const std::uint64_t of_row = trial.operand_at(trial.position / 4 * 4 + index / 2, 2, 0);
  const std::uint64_t of_column = trial.operand_at((trial.position % 4 * 2 + index % 2) * 4, 2, 1);
  std::vector<Term> scales(form.has("scale_vec::4X") ? 4 : form.has("scale_vec::2X") ? 2 : 1);
  for (std::size_t block = 0; block < scales.size(); ++block) {
    scales[block] =
        MatrixInstruction{}.term_of(block_scale(form, of_row, block), block_scale(form, of_column, block));
  }
  return scales;
}

RealFormat format_of(const NumberType& type) { return {type.bits, type.mantissa_bits, 1 - type.bias()}; }

// Packed fp4 is summed exactly in blocks, and each is then one term with its scale's exponent.
std::size_t exact_terms_of(const Form& form) { return form.operands.at(0).bits == 4 ? 16 : 1; }

std::size_t terms_of(const Form& form) {
  const auto in_lane = static_cast<std::size_t>(form.operands.at(0).count);
  if (form.dialect == Dialect::amd) return in_lane * form.block() / 16;
  return form.needs.tensor_columns > 0 ? 2 * in_lane : in_lane * 8 / form.result.count;
}

// Where the rounding of the sum is not known, the bound allows each term to lose all below the bits that the
// sum keeps. A sum whose terms lose nothing must be exact.
Expected within_bound(const Form& form, const ProductSum& parts, Real size) {
  const Real last_bit =
      std::max(std::ldexp(Real{2}, std::ilogb(size) - form.bound.sum_bits), form.result.smallest_normal());
  const auto fits = [&](Real term) { return std::trunc(term / last_bit) * last_bit == term; };
  Real sum = parts.addend;
  bool all_fit = fits(sum);
  for (const Term& term : parts.terms) {
    sum += Real{term.left} * term.right;
    all_fit = all_fit && fits(Real{term.left} * term.right);
  }
  return Expected::near(form.result, sum, all_fit ? 0 : static_cast<Real>(parts.terms.size() + 1) * last_bit);
}

Expected expect_whole_product(const Trial& trial, int index) {
  Real sum = trial.form.result.decode(trial.operand(2, index));
  for (const auto& [left, right] : factors_of(trial, index)) sum += left * right;
  return Expected::exactly(static_cast<std::uint32_t>(static_cast<std::int64_t>(sum)));
}

}  // namespace

ProductSum product_sum(const Trial& trial, int index) {
  const Form& form = trial.form;
  const MatrixInstruction formats{format_of(form.operands[0]), format_of(form.operands[1])};
  const Factors factors = factors_of(trial, index);
  const std::vector<Term> scales = scales_of(trial, index);
  const std::size_t at_once = exact_terms_of(form);
  ProductSum parts{.terms = std::vector<Term>(factors.size() / at_once),
                   .addend = static_cast<double>(form.result.decode(trial.operand(2, index)))};
  for (std::size_t place = 0; place < factors.size(); ++place) {
    const Term one =
        formats.term_of(static_cast<double>(factors[place][0]), static_cast<double>(factors[place][1]));
    const Term& scale = scales[place * scales.size() / factors.size()];
    Term& term = parts.terms[place / at_once];
    term = at_once == 1 ? Term{one.left * scale.left, one.right * scale.right, one.exponent + scale.exponent}
                        : Term{term.left + one.left * one.right, scale.left * scale.right, scale.exponent};
  }
  return parts;
}

std::optional<SumRounding> rounding_of(const Form& form, const Capabilities& device) {
  using enum MatrixInstruction::Kind;
  if (!form.is_product() || !form.result.is_real() || form.bound.unknown) return std::nullopt;
  return SumRounding::of(device, {.left = format_of(form.operands[0]),
                                  .right = format_of(form.operands[1]),
                                  .result = format_of(form.result),
                                  .terms = terms_of(form) / exact_terms_of(form),
                                  .kind = form.has("sp")        ? sparse
                                          : form.block() == 128 ? of_four_warps
                                                                : plain});
}

Expected expect_sum(const Form& form, const ProductSum& parts, const std::optional<SumRounding>& rounding) {
  const NumberType& type = form.result;
  // A subnormal factor is aligned as if it were the smallest normal one.
  Real size = std::abs(parts.addend);
  for (const Term& term : parts.terms)
    size += std::max(std::abs(Real{term.left} * term.right), std::ldexp(Real{1}, term.exponent));
  if (!std::isfinite(type.decode(type.encode(2 * size)))) return {};
  // Without an addend, terms may be smaller than any that the model has been held to.
  if (!rounding || parts.addend == 0) return within_bound(form, parts, size);
  // Nothing is published about the sign of a zero, so that is left to the comparison of the units.
  return Expected::near(type, rounding->sum(parts.terms, parts.addend), 0);
}

Expected expect_product(const Trial& trial, int index) {
  if (!trial.form.result.is_real()) return expect_whole_product(trial, index);
  return expect_sum(trial.form, product_sum(trial, index),
                    trial.device != nullptr ? rounding_of(trial.form, *trial.device) : std::nullopt);
}

}  // namespace gpuvet::search
