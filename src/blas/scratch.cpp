#include "blas/scratch.hpp"

#include <algorithm>

#include "base/quantity.hpp"

namespace gpuvet::blas {
namespace {

constexpr std::size_t vector_bytes = 16;
// Every tiling's sizes divide this.
constexpr std::size_t largest_tile = 256;

std::uint64_t inverse_bytes_for(const Call& call) {
  return call.routine == Routine::trsm ? reduce(call).m * inverse_block * element_bytes(call.type) : 0;
}

std::uint64_t bytes_in(const cl::Buffer& buffer) {
  return buffer() != nullptr ? buffer.getInfo<CL_MEM_SIZE>() : 0;
}

}  // namespace

Scratch::Scratch(cl::Context context, const cl::Device& device)
    : context_(std::move(context)),
      buffer_limit_bytes_(std::min(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
                                   device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 16)),
      image_limit_{device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                   device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>()} {}

std::size_t Scratch::limit(const Call& call) const {
  const auto fits = [&](std::size_t reals) {
    const std::size_t line_bytes = reals * part_bytes(call.type);
    return reals * line_bytes <= buffer_limit_bytes_ &&
           (call.path == Path::buffer ||
            (line_bytes / vector_bytes <= image_limit_.width && reals <= image_limit_.height));
  };
  std::size_t reals = 8192;
  while (reals > largest_tile && !fits(reals)) reals /= 2;
  return reals / parts_of(call.type);
}

Scratch::ImageSize Scratch::image_size_for(const Call& call) const {
  const Problem problem = reduce(call);
  const auto reals = [&](std::size_t elements) {
    return round_up(std::clamp<std::size_t>(elements, 1, limit(call)) * parts_of(call.type), largest_tile);
  };
  return {reals(std::max(problem.m, problem.n)) * part_bytes(call.type) / vector_bytes, reals(problem.k)};
}

std::uint64_t Scratch::bytes_for(const Call& call) const {
  const ImageSize shape = image_size_for(call);
  return 2 * shape.width * shape.height * vector_bytes + inverse_bytes_for(call);
}

void Scratch::reserve(const Call& call) {
  const ImageSize shape = image_size_for(call);
  const std::uint64_t bytes = shape.width * shape.height * vector_bytes;
  // What is too small is forgotten first, so that a failure leaves nothing that looks usable.
  if (call.path == Path::buffer && bytes > bytes_in(buffers_.back())) {
    buffers_ = {};
    for (cl::Buffer& buffer : buffers_) buffer = cl::Buffer(context_, CL_MEM_READ_WRITE, bytes);
  }
  if (call.path == Path::image && (shape.width > image_shape_.width || shape.height > image_shape_.height)) {
    image_shape_ = {};
    images_ = {};
    // Integer texels keep every bit; float ones may lose subnormals and NaNs.
    const cl::ImageFormat format(CL_RGBA, CL_UNSIGNED_INT32);
    for (cl::Image2D& image : images_)
      image = cl::Image2D(context_, CL_MEM_READ_WRITE, format, shape.width, shape.height);
    image_shape_ = shape;
  }
  if (const std::uint64_t needed = inverse_bytes_for(call); needed > bytes_in(inverses_))
    inverses_ = cl::Buffer(context_, CL_MEM_READ_WRITE, needed);
}

void Scratch::release() {
  buffers_ = {};
  images_ = {};
  inverses_ = {};
  image_shape_ = {};
}

}  // namespace gpuvet::blas
