// The formats of the numbers in a product, and their values on the host.
#pragma once

#include <array>
#include <bit>

#include "blas/call.hpp"

namespace gpuvet::blas {

enum class NumberFormat : std::uint32_t { fp32, fp64, int32, bf16, fp16, tf32, int8, fp8 };

struct FormatTraits {
  std::string_view name;
  std::uint32_t bytes;
  int mantissa_bits;  // or of an integer without its sign
  Type result;
  // Of operands that are normal numbers, and whose products and sums are too.
  int lowest_exponent = 0;
  int highest_exponent = 0;
};

constexpr FormatTraits traits_of(NumberFormat format) {
  constexpr std::array<FormatTraits, 8> all{{{"fp32", 4, 23, Type::s, -52, 45},
                                             {"fp64", 8, 52, Type::d, -457, 450},
                                             {"int32", 4, 31, Type::i},
                                             {"bf16", 2, 7, Type::s, -52, 45},
                                             {"fp16", 2, 10, Type::s, -14, 14},
                                             {"tf32", 4, 10, Type::s, -52, 45},
                                             {"int8", 1, 7, Type::i},
                                             {"fp8", 1, 3, Type::s, -6, 7}}};  // e4m3
  return all.at(static_cast<std::size_t>(format));
}

constexpr bool is_integer(NumberFormat format) { return traits_of(format).result == Type::i; }
constexpr std::uint64_t operand_bytes(NumberFormat format) { return traits_of(format).bytes; }
constexpr std::uint64_t result_bytes(NumberFormat format) { return part_bytes(traits_of(format).result); }

// Of a type's parts.
constexpr NumberFormat format_of(Type type) {
  return type == Type::i ? NumberFormat::int32 : is_double(type) ? NumberFormat::fp64 : NumberFormat::fp32;
}

// The bits of the largest magnitude up to which the type holds every integer.
constexpr int precision_of(Type type) { return type == Type::i ? 30 : is_double(type) ? 53 : 24; }

// A part is a real number: an element, or half of a complex one. Its bits are in the low end of 64.
inline double value_of(Type type, std::uint64_t bits) {
  if (is_double(type)) return std::bit_cast<double>(bits);
  const auto word = static_cast<std::uint32_t>(bits);
  if (type == Type::i) return static_cast<std::int32_t>(word);
  return std::bit_cast<float>(word);
}

inline std::uint64_t bits_of(Type type, double value) {
  if (is_double(type)) return std::bit_cast<std::uint64_t>(value);
  if (type == Type::i) return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace gpuvet::blas
