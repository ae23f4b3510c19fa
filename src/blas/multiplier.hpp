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

// c = alpha a b + beta c. An operand in c's buffer is copied before c is written, so c may be b.
struct MultiplyStep {
  Problem problem;
  Scalar alpha = 1;
  Scalar beta = 0;
  bool lower = false;  // a is a lower triangle
  bool unit = false;   // with ones on its diagonal
};

class Multiplier {
 public:
  Multiplier(const cl::CommandQueue& queue, Kernels& kernels, const Scratch& scratch, const Call& call,
             const Controls& controls);

  // A triangle's order must be within limit(). Other sizes are cut to it.
  void multiply(const MultiplyStep& product);

  void multiply_triangle(const Problem& problem, Scalar alpha, bool unit);
  // `inverses` are those of the diagonal blocks.
  void solve_triangle(const Problem& problem, Scalar alpha, const View& inverses);

  // Returns the inverses, stacked: that of the block at row r starts at row r, column 0.
  View invert_blocks(const View& triangle, std::size_t order, bool unit);

  [[nodiscard]] std::size_t limit() const { return scratch_.limit(call_); }

 private:
  // An operand as the multiplying kernel reads it. operand.cl describes the layout.
  struct Panels {
    std::array<cl_mem, 1> memory;
    std::array<cl_ulong, 4> layout;
  };

  void multiply_piece(const MultiplyStep& product);
  Panels panels_of(std::size_t side, const View& view, std::size_t rows, std::size_t terms, cl_uint form,
                   cl_mem result);
  [[nodiscard]] opencl::Argument scalar(Scalar value) const;
  [[nodiscard]] std::size_t helper_group_size(std::size_t wanted) const;
  void launch(const opencl::RecordedLaunch& launch, double operations);
  [[nodiscard]] std::array<cl_long, 4> encode(const View& view) const;

  const cl::CommandQueue& queue_;
  Kernels& kernels_;
  const Scratch& scratch_;
  const Call& call_;
  const Controls& controls_;
  std::size_t parts_;
  bool out_of_order_;
};

}  // namespace gpuvet::blas
