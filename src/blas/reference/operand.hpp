// Matrices as pure functions of seed, row and column, for the blas.* and burn.* checks. entries.cl is the
// device's twin of this file.
#pragma once

#include <string>
#include <vector>

#include "blas/numbers.hpp"

namespace gpuvet::blas {

// Not a number as a float, nor as both halves of a double.
inline constexpr std::uint32_t poison_word = 0x7ff8dead;

// The smallest b for which 2^b is at least `count`.
constexpr int bits_to_reach(std::uint64_t count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(count - 1));
}

// At least the modulus, and what a factor can do to the larger part of another.
inline double weight_of(Scalar value) { return std::abs(value.real()) + std::abs(value.imag()); }

// Each input bit reaches every output bit.
constexpr std::uint32_t hash(std::uint32_t key, std::uint32_t index) {
  std::uint32_t value = key + index * 0x9e3779b9U;
  value = (value ^ (value >> 16)) * 0x7feb352dU;
  value = (value ^ (value >> 15)) * 0x846ca68bU;
  return value ^ (value >> 16);
}

// What the parts are. All have random signs.
enum class Values : std::uint32_t {
  integers,  // from 1 to 2^bits
  full,      // a leading 1 and `bits` more, under 2
  wrapping,  // every two's complement integer of `bits` and a sign
};

// All but the first are lower triangles.
enum class Structure : std::uint32_t {
  dense,
  triangle,
  // Integers. Each diagonal block is D1 T D2, where T is unit lower with 2 below its diagonal, D2 holds signs
  // or ±i, and D1, which scales whole rows, signed powers of two. Its inverse is dense and exact.
  solvable,
  // Full mantissas. Each part of the diagonal is from 1 to 2, and the rest of a row adds up to under a half.
  dominant,
};

struct Operand {
  std::uint64_t seed = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  bool complex = false;
  Structure structure = Structure::dense;
  bool unit = false;  // the diagonal is 1, and is not stored
  Values values = Values::integers;
  int bits = 0;
  int exponent_bits = 2;  // full values are from 1/8 with two of these, and from 1/2 with one
  int scale = 0;          // and are then multiplied by two to this power

  // How far the entries below a dominant diagonal are scaled down.
  [[nodiscard]] int damping() const { return bits_to_reach(rows * (complex ? 2 : 1)) + 2; }

  // Of a dense operand.
  [[nodiscard]] Operand transposed() const {
    Operand other = *this;
    other.seed = std::rotl(seed, 32);
    std::swap(other.rows, other.columns);
    return other;
  }

  // As a kernel's argument of the type Operand.
  [[nodiscard]] std::array<cl_uint, 10> encoded() const {
    const auto words = [](auto... fields) { return std::array{static_cast<cl_uint>(fields)...}; };
    return words(seed, seed >> 32, complex, structure, unit, values, bits, exponent_bits, damping(), scale);
  }
};

// (real + i imaginary) 2^exponent. The exponent of an integer operand is 0.
struct Entry {
  std::int64_t real = 0;
  std::int64_t imaginary = 0;
  int exponent = 0;

  [[nodiscard]] Scalar value() const {
    const auto scale = std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
    return {static_cast<double>(real) * scale, static_cast<double>(imaginary) * scale};
  }
};

// An operand's entries on the host, in memory that grows with its sides and not its area.
class Entries {
 public:
  explicit Entries(const Operand& operand)
      : operand_(operand),
        row_keys_(keys(operand.seed, operand.rows)),
        column_keys_(keys(operand.seed >> 32, operand.columns)) {}

  [[nodiscard]] std::size_t rows() const { return operand_.rows; }
  [[nodiscard]] std::size_t columns() const { return operand_.columns; }
  // Where the zeros of a row begin.
  [[nodiscard]] std::size_t row_end(std::size_t row) const {
    return operand_.structure == Structure::dense ? operand_.columns : row + 1;
  }

  // `column` must be before the row's end.
  [[nodiscard, gnu::always_inline]] Entry at(std::size_t row, std::size_t column) const {
    if (operand_.unit && row == column) return {.real = 1};
    const std::uint32_t key = row_keys_[row] ^ column_keys_[column];
    Entry entry{part(key, 0), operand_.complex ? part(key, 2) : 0};
    if (operand_.structure == Structure::solvable) return made_solvable(entry, row, column);
    if (operand_.structure == Structure::dominant) {
      entry.exponent = -operand_.bits - (row == column ? 0 : operand_.damping());
    } else if (operand_.values == Values::full) {
      entry.exponent = operand_.scale - operand_.bits -
                       static_cast<int>(hash(key, 4) & ((1U << operand_.exponent_bits) - 1));
    }
    return entry;
  }

  // Whether real_dot() serves. It is the loop in which the host spends most of a checksum's time.
  [[nodiscard]] bool is_plain() const {
    return !operand_.complex && operand_.structure == Structure::dense && operand_.values != Values::full &&
           operand_.bits <= 31;
  }

  // Of a row and `factors`, modulo 2^64.
  [[nodiscard]] std::uint64_t real_dot(std::size_t row, const std::vector<std::uint64_t>& factors) const;

 private:
  static std::vector<std::uint32_t> keys(std::uint64_t seed, std::size_t count) {
    std::vector<std::uint32_t> all(count);
    for (std::size_t index = 0; index < count; ++index) {
      all[index] = hash(static_cast<std::uint32_t>(seed + index), 0);
    }
    return all;
  }

  // Times i^turns.
  static Entry turned(Entry entry, std::uint32_t turns) {
    if ((turns & 1) != 0) entry = {-entry.imaginary, entry.real};
    const std::int64_t sign = 1 - static_cast<std::int64_t>(turns & 2);
    return {sign * entry.real, sign * entry.imaginary};
  }

  [[nodiscard, gnu::always_inline]] std::int64_t part(std::uint32_t key, std::uint32_t index) const {
    const std::uint32_t low = hash(key, index);
    if (operand_.values == Values::wrapping) return static_cast<std::int32_t>(low) >> (31 - operand_.bits);
    const std::int64_t high = operand_.bits > 31 ? hash(key, index + 1) : 0;
    const std::int64_t top = std::int64_t{1} << operand_.bits;
    const std::int64_t magnitude =
        ((high << 31 | low >> 1) & (top - 1)) + (operand_.values == Values::full ? top : 1);
    return magnitude * (1 - 2 * static_cast<std::int64_t>(low & 1));
  }

  [[nodiscard]] Entry made_solvable(Entry entry, std::size_t row, std::size_t column) const {
    const std::uint32_t turn_mask = operand_.complex ? 3 : 2;
    if (row / inverse_block == column / inverse_block) {
      entry = turned({.real = row == column ? 1 : 2}, column_keys_[column] & turn_mask);
    }
    if (operand_.unit) return turned(entry, 4 - (column_keys_[row] & turn_mask));
    const std::int64_t scale = std::int64_t{1} << (row_keys_[row] >> 2) % 3;
    return turned({scale * entry.real, scale * entry.imaginary}, row_keys_[row] & 2);
  }

  Operand operand_;
  std::vector<std::uint32_t> row_keys_;
  std::vector<std::uint32_t> column_keys_;
};

// entries.cl, and then `text`.
std::string with_operands(std::string_view text);

}  // namespace gpuvet::blas
