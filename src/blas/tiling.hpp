// The shapes of the multiplying kernel, and which to try on a device.
#pragma once

#include "blas/call.hpp"
#include "device/capabilities.hpp"
#include "device/opencl/programs.hpp"

namespace gpuvet::blas {

// All are powers of two, counted in real numbers. A work-group computes a tile, `depth` terms at a time, and
// each of its work-items `work_m` by `work_n` of it.
struct Tiling {
  std::size_t tile_m = 0;
  std::size_t tile_n = 0;
  std::size_t work_m = 0;
  std::size_t work_n = 0;
  std::size_t depth = 0;
  // The rows of NVIDIA's fp64 matrix instruction: 8 from compute capability 8.0, 16 from 9.0, and 0 for none.
  std::size_t mma = 0;
  std::size_t registers = 0;  // a cap for NVIDIA's compiler, or 0
  std::size_t stages = 0;     // slabs in a ring that asynchronous copies fill, or 0 to go through registers
  bool has_ptx = false;

  [[nodiscard]] std::size_t group_size() const { return tile_m / work_m * (tile_n / work_n); }
};

// Whether the product keeps a large card busy with tiles of twice the usual size, which are a little faster.
bool fills_large_tiles(const Call& call);

// Best first. Each fits the device's limits.
std::vector<Tiling> tilings_for(const Capabilities& device, const Call& call);

// Real and complex types of one precision share a program.
opencl::Source source_for(const Tiling& tiling, const Call& call);
// What TRSM needs besides. It takes as long to build as the rest, so the other routines go without.
opencl::Source inversion_source(const Tiling& tiling, Type type);

}  // namespace gpuvet::blas
