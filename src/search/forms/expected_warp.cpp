// The forms whose results come from a whole warp: shuffles, votes, reductions and matrix products.
#include <algorithm>
#include <cmath>

#include "search/forms/expected.hpp"

namespace gpuvet::search {
namespace {

constexpr std::uint32_t warp = 32;

// The lane whose first operand a shuffle, gather or scatter brings to this one.
std::uint32_t source_lane(const Trial& trial) {
  const Form& form = trial.form;
  const std::uint32_t lane = trial.position;
  // A scatter takes the first lane's distance, so that no two lanes write one place.
  const auto distance =
      static_cast<std::uint32_t>(trial.operand_at(form.operation() == "scatter" ? 0 : lane, 1));
  if (form.has("up")) return lane >= distance ? lane - distance : lane;
  if (form.has("down")) return lane + distance < warp ? lane + distance : lane;
  return form.has("bfly") || form.operation() == "scatter" ? lane ^ distance : distance;
}

// A bit for each lane whose first operand is `wanted`.
std::uint32_t lanes_with(const Trial& trial, std::uint64_t wanted) {
  std::uint32_t lanes = 0;
  for (std::uint32_t lane = 0; lane < warp; ++lane)
    lanes |= trial.operand_at(lane, 0) == wanted ? 1U << lane : 0;
  return lanes;
}

std::uint64_t vote(const Trial& trial) {
  const std::uint32_t ballot = lanes_with(trial, 1);
  if (trial.form.has("ballot")) return ballot;
  return (trial.form.has("any") ? ballot != 0 : ballot == ~0U) ? 1 : 0;
}

std::uint64_t reduction(const Trial& trial) {
  const Form& form = trial.form;
  std::uint64_t result = trial.operand_at(0, 0);
  for (std::uint32_t lane = 1; lane < form.block(); ++lane) {
    const std::uint64_t next = trial.operand_at(lane, 0);
    if (form.has("add")) {
      result += next;
    } else if (form.has("xor")) {
      result ^= next;
    } else if ((form.result.decode(next) < form.result.decode(result)) == form.has("min")) {
      result = next;
    }
  }
  return result & low_bits(form.result.bits);
}

// A register of each lane makes an 8 by 8 matrix of 16-bit numbers, in which four lanes share a row.
std::uint64_t transposed(const Trial& trial, int index) {
  const std::uint32_t row = trial.position / 4;
  const std::uint32_t column = trial.position % 4 * 2 + index % 2;
  return trial.operand_at(column * 4 + row / 2, 0, index / 2 * 2 + static_cast<int>(row % 2));
}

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

// The two factors of each term of one result. In all of NVIDIA's layouts, four neighbouring lanes hold a row
// of A or a column of B. A's registers take turns between the upper and the lower eight rows.
Factors factors_of(const Trial& trial, int index) {
  const Form& form = trial.form;
  if (form.dialect == Dialect::intel) return intel_factors(trial, index);
  if (form.dialect == Dialect::amd) return amd_factors(trial, index);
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

}  // namespace

Expected expect_exchange(const Trial& trial, int index) {
  const Form& form = trial.form;
  if (form.operation() == "vote") return Expected::exactly(vote(trial));
  if (form.operation() == "match") return Expected::exactly(lanes_with(trial, trial.operand(0)));
  if (form.operation() == "redux") return Expected::exactly(reduction(trial));
  if (form.operation().ends_with("matrix")) {
    return Expected::exactly(form.has("trans") ? transposed(trial, index) : trial.operand(0, index));
  }
  return Expected::exactly(trial.operand_at(source_lane(trial), 0, index));
}

// The order and rounding of a matrix unit's sums are not documented, so the bound allows each term to lose
// all below the bits that the sum keeps. A sum whose terms lose nothing must be exact.
Expected expect_product(const Trial& trial, int index) {
  const Form& form = trial.form;
  const NumberType& type = form.result;
  const Real addend = type.decode(trial.operand(2, index));
  std::vector<Real> terms{addend};
  Real sum = addend;
  Real size = std::abs(addend);
  for (const auto& [left, right] : factors_of(trial, index)) {
    sum += terms.emplace_back(left * right);
    if (!type.is_real()) continue;
    // A subnormal factor is aligned as if it were the smallest normal one.
    size += std::max(std::abs(left), form.operands[0].smallest_normal()) *
            std::max(std::abs(right), form.operands[1].smallest_normal());
  }
  if (!type.is_real()) return Expected::exactly(static_cast<std::uint32_t>(static_cast<std::int64_t>(sum)));
  if (!std::isfinite(type.decode(type.encode(2 * size)))) return {};
  const Real last_bit =
      std::max(std::ldexp(Real{2}, std::ilogb(size) - form.bound.sum_bits), type.smallest_normal());
  const bool fits =
      std::ranges::all_of(terms, [&](Real term) { return std::trunc(term / last_bit) * last_bit == term; });
  return Expected::near(type, sum, fits ? 0 : static_cast<Real>(terms.size()) * last_bit);
}

}  // namespace gpuvet::search
