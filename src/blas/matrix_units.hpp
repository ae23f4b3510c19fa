// Products on a device's matrix units, in the formats of machine learning, for the checks. A product is
// result[i][j] = the sum over k of left[i][k] right[j][k].
#pragma once

#include <array>

#include "blas/call.hpp"
#include "device/opencl/programs.hpp"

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

// One vendor's instruction for its matrix units. Its kernels are called multiply_FORMAT, and have the
// parameters that tiles.cl lists.
struct MatrixPath {
  static constexpr std::uint32_t tile_rows = 128;
  static constexpr std::uint32_t slab_bytes = 128;  // of a row's terms
  static constexpr std::size_t group_size = 256;

  opencl::Source source;
  std::uint32_t tile_columns = 128;
  // By opencl::architecture_of().
  bool (*is_offered)(std::string_view architecture, NumberFormat format);
  // One program has all formats but fp8, which fewer cards have. Otherwise each has its own.
  bool shares_program = false;

  [[nodiscard]] opencl::Source source_for(std::string_view architecture, NumberFormat format) const;
};

// Best first.
const std::vector<MatrixPath>& matrix_paths();

}  // namespace gpuvet::blas
