#include "api/memtestcl/buffer_tester.hpp"

#include <bit>

namespace gpuvet::memtestcl {
namespace {

constexpr std::uint64_t word_bytes = sizeof(cl_uint);
constexpr std::uint64_t host_chunk_words = 4 * mib / word_bytes;

// The part at the start that the kernels can take. They need 16-byte alignment, which the host's own memory
// may lack.
memory::Span kernels_part(const Grid& grid, const Layout& layout) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(grid.buffer.getInfo<CL_MEM_HOST_PTR>()) % 16 == 0;
  const std::uint64_t size = round_down(grid.words() * word_bytes, memory::block_bytes / 2);
  return {.buffer = grid.buffer, .size_bytes = layout.pattern && aligned ? size : 0};
}

}  // namespace

Grid::Grid(const cl::Context& context, cl_mem memory, std::uint32_t block_count, std::uint32_t threads,
           std::uint32_t words_each)
    : buffer(memory, true), blocks(block_count), block_words(std::uint64_t{threads} * words_each) {
  if (memory == nullptr) throw cl::Error(CL_INVALID_MEM_OBJECT);
  if (buffer.getInfo<CL_MEM_CONTEXT>()() != context()) throw cl::Error(CL_INVALID_CONTEXT);
  if (blocks == 0 || block_words == 0 || block_words > buffer.getInfo<CL_MEM_SIZE>() / word_bytes / blocks)
    throw cl::Error(CL_INVALID_VALUE);
}

memory::Sweeper& BufferTester::sweeper() {
  return sweeper_ ? *sweeper_ : sweeper_.emplace(device(), device_context().tracker());
}

void BufferTester::write(const Grid& grid, const Layout& layout) {
  const memory::Span span = kernels_part(grid, layout);
  if (span.size_bytes > 0) {
    const bool all = layout.cells == Layout::Cells::all;
    sweeper().run({.operation = all ? memory::Operation::write : memory::Operation::write_some,
                   .pattern = *layout.pattern,
                   .option = {layout.cells == Layout::Cells::others ? ~0U : 0U, 0}},
                  {span});
  }
  write_on_host(grid, layout, span.size_bytes / word_bytes, grid.words());
}

void BufferTester::set_bits(const Grid& grid, std::uint64_t bits) {
  const Layout ones{[bits](std::uint64_t index) { return index < bits / 32 ? ~0U : (1U << bits % 32) - 1; }};
  write_on_host(grid, ones, 0, std::min(divide_up(bits, 32), grid.words()));
}

void BufferTester::write_on_host(const Grid& grid, const Layout& layout, std::uint64_t from,
                                 std::uint64_t to) {
  std::vector<cl_uint> words;
  for (; from < to; from += words.size()) {
    words.resize(std::min(to - from, host_chunk_words));
    const std::uint64_t size = words.size() * word_bytes;
    if (layout.cells != Layout::Cells::all) device().read(grid.buffer, from * word_bytes, size, words.data());
    for (std::size_t index = 0; index < words.size(); ++index) {
      words[index] = layout.word(from + index).value_or(words[index]);
    }
    device().write(grid.buffer, from * word_bytes, size, words.data());
  }
}

std::vector<std::uint64_t> BufferTester::verify(const Grid& grid, const Layout& layout) {
  std::vector<std::uint64_t> counts(grid.blocks);
  const memory::Span span = kernels_part(grid, layout);
  if (span.size_bytes > 0) {
    const memory::Launch launch{.operation = memory::Operation::verify, .pattern = *layout.pattern};
    if (!canary_) canary_.emplace(device(), sweeper());
    // What else is wrong beside the planted word is the device's fault too, though it belongs to no block.
    counts[0] += wrong_bits_of(canary_->prove(launch, ++verifications_).tally);
    share_out(grid, layout, sweeper().run(launch, {span}), counts);
  }
  count_on_host(grid, layout, span.size_bytes / word_bytes, grid.words(), counts);
  return counts;
}

// The kernel counts every wrong word, but lists only a few. With more, the host reads them again to learn
// their blocks, and whether they are among those that the layout cares about.
void BufferTester::share_out(const Grid& grid, const Layout& layout, const memory::Mismatches& found,
                             std::vector<std::uint64_t>& counts) {
  if (found.tally.words == 0) return;
  const std::uint64_t lowest = found.tally.lowest_offset.value_or(0) / word_bytes;
  std::uint64_t placed = 0;
  if (found.faults.size() == found.tally.words) {
    for (const Fault& fault : found.faults) {
      const std::uint64_t index = fault.offset / word_bytes;
      const int bits = std::popcount(layout.word(index).value_or(fault.actual.bits) ^ fault.actual.bits);
      counts[index / grid.block_words] += bits;
      placed += bits;
    }
  } else {
    placed =
        count_on_host(grid, layout, lowest, found.tally.highest_offset.value_or(0) / word_bytes + 1, counts);
  }
  // A bit that was wrong only when the kernel read it still counts.
  const std::uint64_t seen = wrong_bits_of(found.tally);
  if (layout.cells == Layout::Cells::all && seen > placed) counts[lowest / grid.block_words] += seen - placed;
}

std::uint64_t BufferTester::count_on_host(const Grid& grid, const Layout& layout, std::uint64_t from,
                                          std::uint64_t to, std::vector<std::uint64_t>& counts) {
  std::uint64_t total = 0;
  std::vector<cl_uint> words;
  for (; from < to; from += words.size()) {
    words.resize(std::min(to - from, host_chunk_words));
    device().read(grid.buffer, from * word_bytes, words.size() * word_bytes, words.data());
    for (std::size_t index = 0; index < words.size(); ++index) {
      const int bits = std::popcount(layout.word(from + index).value_or(words[index]) ^ words[index]);
      if (bits == 0) continue;
      counts[(from + index) / grid.block_words] += bits;
      total += bits;
    }
  }
  return total;
}

}  // namespace gpuvet::memtestcl
