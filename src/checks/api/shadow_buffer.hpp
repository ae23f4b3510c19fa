// A buffer, and the host's own record of what it must hold.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/seed.hpp"
#include "device/opencl/cl.hpp"

namespace gpuvet::api {

using Bytes = std::vector<std::uint8_t>;

struct Piece {
  std::size_t offset = 0;
  std::size_t size_bytes = 0;
};

struct ShadowBuffer {
  cl::Buffer buffer;
  cl_mem_flags flags = 0;
  std::uint32_t number = 0;      // in its case, for faults
  std::shared_ptr<Bytes> store;  // a sub-buffer shares its parent's
  std::span<std::uint8_t> bytes;

  [[nodiscard]] Piece whole() const { return {0, bytes.size()}; }
  [[nodiscard]] std::span<std::uint8_t> at(Piece piece) const {
    return bytes.subspan(piece.offset, piece.size_bytes);
  }
  [[nodiscard]] bool host_reads() const {
    return (flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0;
  }
  [[nodiscard]] bool host_writes() const {
    return (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0;
  }
  [[nodiscard]] bool kernel_reads() const { return (flags & CL_MEM_WRITE_ONLY) == 0; }
  [[nodiscard]] bool kernel_writes() const { return (flags & CL_MEM_READ_ONLY) == 0; }
};

Bytes random_bytes(Rng& rng, std::size_t size_bytes);
Bytes complement(std::span<const std::uint8_t> bytes);

// The size of most cases' buffers: more than a page, and a multiple of nothing.
inline constexpr std::size_t usual_bytes = 4099;

// Eight pieces of such a buffer, from one byte up, aligned and not. They reach both of its ends, and have
// guard bytes between them.
std::vector<Piece> scattered_pieces(Rng& rng);

// What the origin of a sub-buffer must be a multiple of.
std::size_t alignment_bytes(const cl::Device& device);

// Every device of this one's platform, itself included.
std::vector<cl::Device> platform_devices(const cl::Device& device);

}  // namespace gpuvet::api
