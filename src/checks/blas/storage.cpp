#include "checks/blas/storage.hpp"

#include <fmt/format.h>

namespace gpuvet::blas {
namespace {

constexpr std::size_t guard_elements = 64;

}  // namespace

std::string Stored::describe(std::uint64_t address, std::size_t part) const {
  std::uint64_t row = (address - matrix.offset) % matrix.leading;
  std::uint64_t column = (address - matrix.offset) / matrix.leading;
  if (layout == Layout::row_major) std::swap(row, column);
  const char* which = part == 0 ? ", real part" : ", imaginary part";
  return fmt::format("{}({},{}){}", name, row, column, is_complex(type) ? which : "");
}

Call laid_out(Call call, std::optional<Rng> rng) {
  const auto lay = [&](const Extent& extent) {
    Matrix matrix{.offset = guard_elements, .leading = std::max<std::size_t>(extent.length, 1)};
    if (rng) {
      matrix.offset += 2 * rng->below(32) + 1;
      matrix.leading += rng->below(16) + 1;
    }
    return matrix;
  };
  const Extents extents = extents_of(call);
  call.a = lay(extents.a);
  call.b = lay(extents.b);
  call.c = lay(extents.c);
  return call;
}

std::array<std::uint64_t, 3> buffer_bytes(const Call& call) {
  const auto bytes = [&](const Matrix& matrix, const Extent& extent) -> std::uint64_t {
    return (matrix.offset + extent.lines * matrix.leading + guard_elements) * element_bytes(call.type);
  };
  const Extents extents = extents_of(call);
  return {bytes(call.a, extents.a), bytes(call.b, extents.b),
          call.routine == Routine::gemm ? bytes(call.c, extents.c) : 0};
}

Storage allocate_storage(const opencl::Device& device, Call call) {
  const std::array matrices{&call.a, &call.b, &call.c};
  const std::array<std::uint64_t, 3> sizes = buffer_bytes(call);
  std::array<cl::Buffer, 3> buffers;
  for (std::size_t index = 0; index < 3 && sizes[index] > 0; ++index) {
    cl_mem& given = matrices[index]->buffer;
    buffers[index] = given != nullptr ? cl::Buffer(given, true) : device.allocate(sizes[index]);
    given = buffers[index]();
  }
  const auto stored = [&](std::size_t index, const View& view, std::size_t rows, std::size_t columns) {
    return Stored{buffers[index], sizes[index], call.type,       view, rows, columns,
                  "ABC"[index],   call.layout,  *matrices[index]};
  };
  const auto [m, n, k, a, b, c] = reduce(call);
  return {call, stored(0, a, m, k), stored(1, b, k, n),
          stored(call.routine == Routine::gemm ? 2 : 1, c, m, n)};
}

}  // namespace gpuvet::blas
