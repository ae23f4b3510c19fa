// How a device rounds a sum of products, bit for bit. The instruction test and the burn hold results to it.
// The facts about matrix units are from Xie, Wang, Yang and Yang, "MMA-Sim" (arXiv 2511.10909).
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>

#include "device/capabilities.hpp"

namespace gpuvet {

struct RealFormat {
  int bits = 32;
  int mantissa_bits = 23;
  int lowest_exponent = -126;  // of a normal number

  // A subnormal number has that of the smallest normal one.
  [[nodiscard]] int exponent_of(double value) const {
    const auto field = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff);
    return std::max(field - 1023, lowest_exponent);
  }
};

struct Term {
  double left = 0;
  double right = 0;
  int exponent = 0;  // by which a matrix unit aligns it: those of its factors, added
};

// An instruction that adds a row times a column to each number of a matrix.
struct MatrixInstruction {
  // Beyond a warp's dense product.
  enum class Kind { plain, sparse, of_four_warps };

  RealFormat left;
  RealFormat right;
  RealFormat result;
  std::size_t terms = 1;
  Kind kind = Kind::plain;

  [[nodiscard]] Term term_of(double a, double b) const {
    return {a, b, left.exponent_of(a) + right.exponent_of(b)};
  }
};

// The terms are taken a block at a time, and the result so far is each block's addend.
struct SumRounding {
  enum class Method {
    fma,       // a block is one term
    aligned,   // NVIDIA: the addend and the terms are cut off below the largest, and added exactly
    staged,    // CDNA 3: the same for the terms alone, and the addend follows
    pairwise,  // CDNA 1 and 2: a tree of fp32 sums
  };

  MatrixInstruction instruction;
  Method method = Method::fma;
  std::size_t block = 1;
  int aligned_bits = 0;  // that are kept after the point
  int result_bits = instruction.result.mantissa_bits;
  bool flushes_subnormals = false;

  // Nothing where it is not known. Only Capabilities::is_confirmed() says that a real card has borne it out.
  static std::optional<SumRounding> of(const Capabilities& device, const MatrixInstruction& instruction);

  // Of whole blocks of finite terms, whose sums do not overflow.
  [[nodiscard]] double sum(std::span<const Term> terms, double addend) const;
};

}  // namespace gpuvet
