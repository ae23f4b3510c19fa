// The types of an instruction's operands and results, and their values on the host.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpuvet::search {

// Holds every value of every type, with bits to spare for rounding.
using Real = long double;

enum class Rounding { nearest_even, nearest_away, zero, down, up };

constexpr std::uint64_t low_bits(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

// One number, or several of a kind packed side by side with the first in the lowest bits.
struct NumberType {
  enum class Kind { unsigned_integer, signed_integer, real };

  Kind kind = Kind::unsigned_integer;
  int bits = 32;  // of one number
  int exponent_bits = 0;
  int mantissa_bits = 0;  // fewer than there is room for in tf32 and fp6, whose lowest bits are ignored
  int count = 1;

  // PTX's names: b32, u5, s64, f32, tf32, bf16x2, e4m3x16, pred. Throws std::invalid_argument.
  static NumberType parse(std::string_view name);
  auto operator<=>(const NumberType&) const = default;  // NOLINT(modernize-use-nullptr)

  [[nodiscard]] bool is_real() const { return kind == Kind::real; }
  [[nodiscard]] bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] bool is_predicate() const { return bits == 1 && count == 1; }
  [[nodiscard]] int total_bits() const { return bits * count; }
  // The 32-bit words that it fills, and the registers of 32 or 64 bits that hold it.
  [[nodiscard]] int words() const { return (total_bits() + 31) / 32; }
  [[nodiscard]] int registers() const { return bits == 64 ? count : words(); }
  [[nodiscard]] NumberType single() const { return {kind, bits, exponent_bits, mantissa_bits}; }

  // The rest are about one number. Of a real type:
  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] int exponent_shift() const { return bits - 1 - exponent_bits; }
  [[nodiscard]] std::uint64_t sign_bit() const { return 1ULL << (bits - 1); }
  [[nodiscard]] Real smallest_normal() const;
  [[nodiscard]] bool is_subnormal(Real value) const;
  // The distance between its numbers near `value`.
  [[nodiscard]] Real ulp(Real value) const;

  [[nodiscard]] Real decode(std::uint64_t pattern) const;
  // An integer type saturates. A real one does so only with `saturate`, and otherwise overflows as IEEE says.
  [[nodiscard]] std::uint64_t encode(Real value, Rounding rounding = Rounding::nearest_even,
                                     bool saturate = false) const;
};

Real round_to_whole(Real value, Rounding rounding);

}  // namespace gpuvet::search
