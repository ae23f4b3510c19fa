// The checksums of a product of integer matrices, in time that grows with their area (Freivalds). The blas.*
// checks hold a result to them on the host, and the burn.* checks on the device.
#pragma once

#include <functional>
#include <optional>

#include "blas/reference/operand.hpp"

namespace gpuvet::blas {

// alpha a b + beta c. Without `c`, beta is 0.
struct ProductOperands {
  Operand a, b;
  std::optional<Operand> c;
  Scalar alpha = 1;
  Scalar beta = 0;
};

// A complex integer, modulo 2^64.
struct Residue {
  std::uint64_t real = 0;
  std::uint64_t imaginary = 0;

  bool operator==(const Residue&) const = default;
};
using Residues = std::vector<Residue>;

enum class Axis { rows, columns };

// Each row or column is summed with random odd weights, so one wrong element always changes its sum.
class ExactProduct {
 public:
  ExactProduct(const ProductOperands& product, std::uint64_t seed);

  [[nodiscard]] std::size_t depth() const { return a_.columns(); }
  // For checksum_weight() of entries.cl.
  [[nodiscard]] std::uint32_t weight_key(Axis axis) const;
  [[nodiscard]] std::vector<std::uint64_t> weights(Axis axis) const;
  // It calls `checkpoint` now and then, which may throw.
  [[nodiscard]] Residues sums(
      Axis axis, const std::function<void()>& checkpoint = [] {}) const;
  [[nodiscard]] Entry element(std::size_t row, std::size_t column) const;

 private:
  Entries a_;
  Entries b_;
  std::optional<Entries> c_;
  Residue alpha_;
  Residue beta_;
  std::uint64_t seed_;
};

}  // namespace gpuvet::blas
