// Enqueues the kernels of one call: products of views, and the inverses of diagonal blocks.
#pragma once

#include "blas/scratch.hpp"
#include "blas/tiling.hpp"
#include "device/opencl/launch_tracker.hpp"

namespace gpuvet::blas {

class TileLog;

struct Controls {
  // Every launch takes a receipt here. The queue must be the launch tracker's.
  opencl::LaunchTracker* tracker = nullptr;
  // Gives each tile to another work-group, and so most likely to another compute unit. Results do not change.
  std::uint32_t tile_shift = 0;
  // Products are cut into launches of about this many operations, but at least a tile.
  double launch_operations = 1e18;
  // Called after each launch with its operations (none for packing). It may wait and settle the launch
  // tracker.
  std::function<void(double)> after_launch;
  // Each of these is added to, where it is given.
  TileLog* tiles = nullptr;
  opencl::Recording* recording = nullptr;
  // Halves the work-groups that pack and invert this many times, which gives their work to other groups too.
  std::uint32_t halvings = 0;
};

struct Kernels {
  Tiling tiling;
  cl::Kernel pack;
  cl::Kernel multiply;
  cl::Kernel invert;                  // none until a TRSM needs it
  std::size_t helper_group_size = 1;  // of pack and invert
};

// `problem` is the call's, with no terms where alpha is 0. The scratch memory must be reserved.
void enqueue_problem(const cl::CommandQueue& queue, Kernels& kernels, const Scratch& scratch,
                     const Call& call, const Problem& problem, const Controls& controls);

}  // namespace gpuvet::blas
