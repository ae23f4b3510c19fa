// The routines, with the controls that a checker needs beyond the public interface.
#pragma once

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

class Routines {
 public:
  using Build = std::function<cl::Program(const opencl::Source&)>;

  // `tiling` replaces the presets, for tuning.
  Routines(cl::CommandQueue queue, Build build, const Tiling* tiling = nullptr);
  Routines(const Routines&) = delete;
  Routines& operator=(const Routines&) = delete;
  ~Routines();

  // Validates and enqueues. Throws std::invalid_argument, Error for a device without fp64 or images,
  // cl::Error and opencl::BuildFailed.
  void enqueue(const Call& call, const Controls& controls = {});

  // Builds what the call needs, and returns the tiling that it will have.
  const Tiling& prepare(const Call& call);

  // The programs that prepare() would try first, so that they can be built ahead on another thread.
  static std::vector<opencl::Source> first_sources(const Capabilities& device, const Call& call);

  // The most device memory that enqueue() takes for itself for this call, and gives back in
  // release_scratch().
  [[nodiscard]] std::uint64_t scratch_bytes(const Call& call) const;
  void release_scratch();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpuvet::blas
