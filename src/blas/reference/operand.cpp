#include "blas/reference/operand.hpp"

#include <fmt/format.h>

#include "blas/reference/entries.cl.hpp"

namespace gpuvet::blas {

std::uint64_t Entries::real_dot(std::size_t row, const std::vector<std::uint64_t>& factors) const {
  const std::uint32_t row_key = row_keys_[row];
  const auto dot = [&](auto part_of) {
    std::uint64_t sum = 0;
    for (std::size_t column = 0; column < column_keys_.size(); ++column)
      sum += factors[column] * static_cast<std::uint64_t>(part_of(hash(row_key ^ column_keys_[column], 0)));
    return sum;
  };
  const int bits = operand_.bits;
  if (operand_.values == Values::wrapping)
    return dot([=](std::uint32_t low) { return static_cast<std::int32_t>(low) >> (31 - bits); });
  return dot([=](std::int64_t low) {
    return ((low >> 1 & ((std::int64_t{1} << bits) - 1)) + 1) * (1 - 2 * (low & 1));
  });
}

std::string with_operands(std::string_view text) {
  return fmt::format("#define INVERSE_BLOCK {}\n{}{}", inverse_block, embedded::entries_cl, text);
}

}  // namespace gpuvet::blas
