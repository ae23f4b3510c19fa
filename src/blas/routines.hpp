// The routines, with the controls that a checker needs beyond the public interface.
#pragma once

#include "blas/multiplier.hpp"

namespace gpuvet::blas {

class Routines {
 public:
  using Build = std::function<cl::Program(const opencl::Source&)>;

  // `tiling` replaces the presets, for tuning.
  Routines(cl::CommandQueue queue, Build build, const Tiling* tiling = nullptr);

  // Validates and enqueues. Throws std::invalid_argument, Error for a device without fp64 or images,
  // cl::Error and opencl::BuildFailed.
  void enqueue(const Call& call, const Controls& controls = {});

  // Builds what the call needs, and returns the tiling that it will have.
  const Tiling& prepare(const Call& call) { return kernels_for(call).tiling; }

  // The programs that prepare() would try first, so that they can be built ahead on another thread.
  static std::vector<opencl::Source> first_sources(const Capabilities& device, const Call& call);

  // The most device memory that enqueue() takes for itself for this call, and gives back in
  // release_scratch().
  [[nodiscard]] std::uint64_t scratch_bytes(const Call& call) const { return scratch_.bytes_for(call); }
  // A longer sum is cut into stretches of this many terms, whose sums are then added.
  [[nodiscard]] std::size_t terms_at_once(const Call& call) const { return scratch_.limit(call); }
  void release_scratch() { scratch_.release(); }

 private:
  [[nodiscard]] std::size_t most_items(const cl::Kernel& kernel) const;
  Kernels build_kernels(const Call& call);
  Kernels& kernels_for(const Call& call);

  cl::CommandQueue queue_;
  Build build_;
  std::optional<Tiling> forced_tiling_;
  cl::Device device_ = queue_.getInfo<CL_QUEUE_DEVICE>();
  cl::Context context_ = queue_.getInfo<CL_QUEUE_CONTEXT>();
  Capabilities capabilities_ = Capabilities::of(device_);
  Scratch scratch_{context_, device_};
  std::map<std::tuple<Type, Path, bool, bool>, Kernels> kernels_;
};

}  // namespace gpuvet::blas
