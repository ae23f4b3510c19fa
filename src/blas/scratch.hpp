// Device memory that the routines keep between calls. The queue's order makes it safe to use again at once.
#pragma once

#include <array>

#include "blas/call.hpp"
#include "device/opencl/cl.hpp"

namespace gpuvet::blas {

class Scratch {
 public:
  Scratch(cl::Context context, const cl::Device& device);

  // The most rows, columns or terms of one product, in elements. Larger ones are cut to this, which bounds
  // the scratch memory and keeps inside the device's image limits.
  [[nodiscard]] std::size_t limit(const Call& call) const;

  [[nodiscard]] std::uint64_t bytes_for(const Call& call) const;
  void reserve(const Call& call);
  void release();

  // The left (0) or right (1) packed operand.
  [[nodiscard]] cl_mem packed(Path path, std::size_t side) const {
    return path == Path::image ? images_.at(side)() : buffers_.at(side)();
  }
  [[nodiscard]] cl_mem inverses() const { return inverses_(); }

 private:
  // In 16-byte vectors by terms.
  struct ImageSize {
    std::size_t width = 0;
    std::size_t height = 0;
  };
  [[nodiscard]] ImageSize image_size_for(const Call& call) const;

  cl::Context context_;
  std::uint64_t buffer_limit_bytes_;
  ImageSize image_limit_;
  std::array<cl::Buffer, 2> buffers_;
  std::array<cl::Image2D, 2> images_;
  cl::Buffer inverses_;
  ImageSize image_shape_;
};

}  // namespace gpuvet::blas
