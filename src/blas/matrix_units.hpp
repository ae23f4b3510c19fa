// Products on a device's matrix units, in the formats of machine learning, for the checks. A product is
// result[i][j] = the sum over k of left[i][k] right[j][k].
#pragma once

#include "blas/reference/summation.hpp"
#include "device/opencl/programs.hpp"

namespace gpuvet::blas {

// One vendor's instruction for its matrix units. Its kernels are called multiply_FORMAT, and have the
// parameters that tiles.cl lists.
struct MatrixPath {
  static constexpr std::uint32_t tile_rows = 128;
  static constexpr std::uint32_t slab_bytes = 128;  // of a row's terms
  static constexpr std::size_t group_size = 256;

  opencl::Source source;
  std::uint32_t tile_columns = 128;
  bool (*is_offered)(const Capabilities& device, NumberFormat format);
  // One program has all formats but fp8, which fewer cards have. Otherwise each has its own.
  bool shares_program = false;
  // The bytes of a row that one instruction takes. Null where no rounding is known.
  std::uint32_t (*instruction_bytes)(const Capabilities& device, NumberFormat format) = nullptr;
  // Where four lanes share a row, each with its own 16-byte piece of the slab in each of two steps, and an
  // instruction takes a share of each piece. Null where the terms are taken in order.
  std::uint32_t (*piece_of)(std::uint32_t step, std::uint32_t lane) = nullptr;

  [[nodiscard]] opencl::Source source_for(const Capabilities& device, NumberFormat format) const;
  [[nodiscard]] std::optional<Summation> summation(const Capabilities& device, NumberFormat format) const;
};

// Best first.
const std::vector<MatrixPath>& matrix_paths();

}  // namespace gpuvet::blas
