#include "checks/blas/storage.hpp"

#include <fmt/format.h>

namespace gpuvet::blas {
namespace {

constexpr std::size_t guard_elements = 64;

using Buffers = std::array<cl::Buffer, 3>;

Storage placed_in(Call call, const Buffers& buffers) {
  const std::array matrices{&call.a, &call.b, &call.c};
  for (std::size_t index = 0; index < 3; ++index) matrices[index]->buffer = buffers[index]();
  // The reduced problem may have the operands the other way round.
  const auto stored = [&](const View& view, std::size_t rows, std::size_t columns) {
    const std::size_t index = view.buffer == call.a.buffer ? 0 : view.buffer == call.b.buffer ? 1 : 2;
    return Stored{.buffer = buffers[index],
                  .size_bytes = buffer_bytes(call)[index],
                  .type = call.type,
                  .view = view,
                  .rows = rows,
                  .columns = columns,
                  .name = "ABC"[index],
                  .layout = call.layout,
                  .matrix = *matrices[index]};
  };
  const Problem problem = reduce(call);
  return {call, stored(problem.a, problem.m, problem.k), stored(problem.b, problem.k, problem.n),
          stored(problem.c, problem.m, problem.n)};
}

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

Storage allocate_storage(const opencl::Device& device, const Call& call) {
  const std::array<std::uint64_t, 3> sizes = buffer_bytes(call);
  Buffers buffers;
  for (std::size_t index = 0; index < 3; ++index) {
    if (sizes[index] > 0) buffers[index] = device.allocate(sizes[index]);
  }
  return placed_in(call, buffers);
}

Storage with_another_result(const opencl::Device& device, const Storage& storage) {
  Buffers buffers;
  for (const Stored* stored : {&storage.a, &storage.b}) buffers.at(stored->name - 'A') = stored->buffer;
  buffers.at(storage.c.name - 'A') = device.allocate(storage.c.size_bytes);
  return placed_in(storage.call, buffers);
}

}  // namespace gpuvet::blas
