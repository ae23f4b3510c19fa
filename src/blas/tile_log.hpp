// Which compute unit computed each tile of the latest products, on a device that can tell.
#pragma once

#include <set>

#include "blas/call.hpp"
#include "device/opencl/device.hpp"

namespace gpuvet::blas {

class TileLog {
 public:
  // A part of a result, whose tiles are numbered along its rows.
  struct Piece {
    View result;
    std::size_t element_bytes = 0;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t tile_rows = 0;
    std::size_t tile_columns = 0;
  };
  // Where a kernel writes each tile's unit, plus one. With no buffer it writes nothing.
  struct Place {
    std::array<cl_mem, 1> buffer{};
    cl_uint first = 0;
  };

  explicit TileLog(opencl::Device& device);

  Place add(const Piece& piece);
  void clear();
  [[nodiscard]] std::size_t count() const { return used_; }

  // These wait for the device.
  [[nodiscard]] std::set<std::uint32_t> units();
  // Nothing where several units had a part in the word at that offset.
  [[nodiscard]] std::optional<std::uint32_t> unit_of(const cl::Buffer& buffer, std::uint64_t offset);

 private:
  static constexpr std::size_t capacity = 256 * 1024;

  const std::vector<cl_uint>& entries();

  opencl::Device& device_;
  cl::Buffer buffer_;
  std::vector<std::pair<Piece, std::size_t>> pieces_;  // with the place of the first tile
  std::size_t used_ = 0;
  std::vector<cl_uint> entries_;
};

}  // namespace gpuvet::blas
