// Random data, made on the device or on the host.
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

// Writes the block to the start of each span and doubles it from there, all with the driver's calls.
void copy_block_over(CheckContext& context, Memory& memory, const Pattern& pattern) {
  std::vector<cl_uint> block(block_bytes / sizeof(cl_uint));
  for (std::size_t index = 0; index < block.size(); ++index) block[index] = pattern.word(index);
  std::vector<std::pair<Span, Span>> copies;
  for (const Span& span : memory.spans()) {
    context.device().write(span.buffer, span.offset, block_bytes, block.data());
    for (std::uint64_t filled = block_bytes; filled < span.size_bytes; filled *= 2) {
      const std::uint64_t size = std::min(filled, span.size_bytes - filled);
      copies.emplace_back(span.part(0, size), span.part(filled, size));
    }
  }
  memory.copy(copies);
}

}  // namespace

Check random_blocks_check() {
  return {.name = "memory.random",
          .summary = "random blocks: seeded pseudo-random words, written and verified",
          .traits = {.offsets = Offsets::of_cell, .steady_rate = true},
          .levels = from_standard,
          .seconds = {0.07, 5, 70},
          .parameters = {Parameter::count("rounds", "patterns", {1, 64, 1000})},
          .run = in_rounds("rounds", [](CheckContext& context, std::uint64_t round) {
            context.memory().run(fill_and_verify(Pattern::random(context.seed(round))));
          })};
}

Check host_block_check() {
  return {.name = "memory.host_block",
          .summary = "one random MiB from the host, copied over the region, then moving inversions",
          .traits = {.offsets = Offsets::after_move},
          .levels = from_standard,
          .seconds = {0.2, 2, 25},
          .parameters = {Parameter::count("rounds", "blocks", {1, 8, 100})},
          .run = in_rounds("rounds", [](CheckContext& context, std::uint64_t round) {
            const Pattern p = Pattern::random_block(context.seed(round), block_bytes);
            Memory memory = context.memory();
            memory.run({{.write = ~p}});  // so that a copy that is dropped leaves every bit wrong
            copy_block_over(context, memory, p);
            memory.run({{.expect = p, .write = ~p}, {.expect = ~p}});
          })};
}

}  // namespace gpuvet::memory
