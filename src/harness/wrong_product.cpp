#include "harness/wrong_product.hpp"

#include "base/seed.hpp"
#include "blas/routines.hpp"
#include "blas/tile_log.hpp"

namespace gpuvet {
namespace {

using Chunk = std::vector<std::uint32_t>;

// Gives `visit` each offset in turn, with room for the words from there on.
void each_chunk(const cl::Buffer& buffer, const std::function<void(std::uint64_t, Chunk&)>& visit) {
  const std::uint64_t size_bytes = buffer.getInfo<CL_MEM_SIZE>();
  Chunk words;
  for (std::uint64_t offset = 0; offset < size_bytes; offset += 4 * words.size()) {
    words.resize(std::min(size_bytes - offset, 4 * mib) / 4);
    visit(offset, words);
  }
}

std::uint64_t digest_of(const opencl::Device& device, const cl::Buffer& buffer) {
  std::uint64_t digest = 0;
  each_chunk(buffer, [&](std::uint64_t offset, Chunk& words) {
    device.read(buffer, offset, 4 * words.size(), words.data());
    for (const std::uint32_t word : words) digest = scramble(digest + word + 1);
  });
  return digest;
}

// All are written before any is read, which shows addresses that share cells.
bool hold_random_words(const opencl::Device& device, const std::vector<cl::Buffer>& buffers,
                       std::uint32_t inversion) {
  Rng written(1);
  Rng expected(1);
  for (const cl::Buffer& buffer : buffers) {
    each_chunk(buffer, [&](std::uint64_t offset, Chunk& words) {
      for (std::uint32_t& word : words) word = written.word() ^ inversion;
      device.write(buffer, offset, 4 * words.size(), words.data());
    });
  }
  bool held = true;
  for (const cl::Buffer& buffer : buffers) {
    each_chunk(buffer, [&](std::uint64_t offset, Chunk& words) {
      device.read(buffer, offset, 4 * words.size(), words.data());
      for (const std::uint32_t word : words) held = held && word == (expected.word() ^ inversion);
    });
  }
  return held;
}

// Bad memory gives every unit the same wrong operands. The scratch memory, which may be images, is given back
// and taken again as buffers.
bool memory_is_sound(CheckContext& context, const WrongProduct& product) {
  const opencl::Device& device = context.device();
  std::vector<cl::Buffer> buffers = product.buffers;
  if (product.scratch_bytes > 0) {
    context.device_context().routines().release_scratch();
    const std::uint64_t half =
        round_down(std::min(product.scratch_bytes / 2, device.info().buffer_limit_bytes), 4);
    buffers.insert(buffers.end(), {device.allocate(half), device.allocate(half)});
  }
  return hold_random_words(device, buffers, 0) && hold_random_words(device, buffers, ~0U);
}

}  // namespace

bool reaches_every_band(const std::set<std::size_t>& lines, std::size_t count) {
  // A mistake may spoil just one line in a small tile of 32. But a single line is never enough.
  const std::size_t bands = std::clamp<std::size_t>(count / 32, 2, 16);
  std::set<std::size_t> reached;
  for (const std::size_t line : lines) reached.insert(line * bands / count);
  return reached.size() == bands;
}

Agreement compare_units(CheckContext& context, const WrongProduct& product) {
  if (context.units().has_seen(Agreement::none)) return Agreement::none;
  const opencl::Device& device = context.device();
  const std::uint64_t first_digest = digest_of(device, product.result);
  if (!memory_is_sound(context, product)) return Agreement::none;
  blas::TileLog& tiles = context.device_context().tiles();
  const std::uint32_t units = device.info().compute_units;
  constexpr std::uint32_t most_repeats = 3;
  for (std::uint32_t repeats = 1; repeats <= most_repeats; ++repeats) {
    product.compute_again(repeats);
    if (digest_of(device, product.result) != first_digest) return Agreement::none;
    const bool on_one_unit = units < 2 || tiles.count() < 2 || tiles.units().size() == 1;
    if (on_one_unit || !product.is_widespread) break;
    const bool had_a_tile_for_every_unit = (repeats + 1) * tiles.count() >= units;
    if (had_a_tile_for_every_unit) return Agreement::all_units;
  }
  return Agreement::some_units;
}

}  // namespace gpuvet
