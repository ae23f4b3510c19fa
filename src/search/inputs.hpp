// What the search's kernels read besides their operands: the memory that is swept beside them, a table of
// constants, and textures. Launcher and the reproducer pass them on.
#pragma once

#include "device/opencl/launch_tracker.hpp"
#include "search/digests.hpp"
#include "search/kernels.hpp"

namespace gpuvet::search {

opencl::Source swept_source();

class Inputs {
 public:
  // `swept_bytes` is a power of two, and at least 1 MiB.
  Inputs(opencl::Device& device, opencl::LaunchTracker& tracker, std::uint64_t swept_bytes,
         std::uint64_t seed);

  // Takes and fills a buffer of that size, in place of the one that it has.
  void sweep_over(std::uint64_t swept_bytes);

  // The kernel's parameters from COMPANY on. `key` gives the company its data.
  [[nodiscard]] std::vector<opencl::Argument> arguments_for(const Target& target, const Batch& batch,
                                                            const Window& window, std::uint32_t key);

  // What fills the swept memory, and what the host writes to the constants.
  [[nodiscard]] const opencl::RecordedLaunch& filling() const { return filling_; }
  [[nodiscard]] std::pair<cl::Memory, std::vector<std::uint32_t>> constants() const;

  // Reads them all back, and calls `found` with the offset and the right and the actual value of each
  // wrong word.
  void verify(const std::function<void(std::uint64_t, std::uint32_t, std::uint32_t)>& found) const;

 private:
  opencl::Device& device_;
  opencl::LaunchTracker& tracker_;
  std::uint64_t swept_bytes_ = 0;
  std::uint32_t key_;
  cl::Buffer swept_;
  cl::Buffer constants_;
  opencl::RecordedLaunch filling_;
  std::vector<cl::Image2D> textures_;  // made when they are first needed
};

}  // namespace gpuvet::search
