// The buffers of a call, with guards round each matrix.
#pragma once

#include "base/seed.hpp"
#include "blas/call.hpp"
#include "device/opencl/device.hpp"

namespace gpuvet::blas {

// One matrix of the reduced problem.
struct Stored {
  cl::Buffer buffer;
  std::uint64_t size_bytes = 0;
  Type type = Type::s;
  View view;
  std::size_t rows = 0;
  std::size_t columns = 0;
  // As the caller of the routine knows it.
  char name = 'C';
  Layout layout = Layout::column_major;
  Matrix matrix;

  // Whether neighbours in memory share a column, and not a row.
  [[nodiscard]] bool runs_down() const {
    return std::abs(view.row_step) == 1 && static_cast<std::size_t>(std::abs(view.column_step)) >= rows;
  }
  [[nodiscard]] Extent extent() const { return runs_down() ? Extent{rows, columns} : Extent{columns, rows}; }
  // Counted in elements from the start of the buffer.
  [[nodiscard]] std::uint64_t address(std::size_t row, std::size_t column) const {
    return view.from(row, column).offset;
  }
  // "C(12,34), real part", in the caller's rows and columns, from 0.
  [[nodiscard]] std::string describe(std::uint64_t address, std::size_t part) const;
};

// For TRMM and TRSM, `b` and `c` are the same matrix.
struct Storage {
  Call call;
  Stored a, b, c;
};

// Sets the call's offsets and leading dimensions. With a generator they are unaligned and padded.
Call laid_out(Call call, std::optional<Rng> rng = {});

// The size of the buffers of A, B and C; the last is 0 for TRMM and TRSM.
std::array<std::uint64_t, 3> buffer_bytes(const Call& call);

// Takes a buffer for each matrix that has none.
Storage allocate_storage(const opencl::Device& device, Call call);

}  // namespace gpuvet::blas
