// Block move: data is moved many times and verified only at the end, so any error on the way is kept. A
// fault's offset is where the data ended, inside the same MiB as the cell that spoiled it.
#include "base/seed.hpp"
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

void move_blocks(CheckContext& context, Pattern pattern, std::uint64_t seed) {
  constexpr std::uint32_t line_bytes = 128;
  Rng rng(seed);
  Memory memory = context.memory();
  const std::uint64_t moves = context.count("moves");
  context.each(moves + 2, [&](std::uint64_t step) {
    if (step == 0) return memory.run({{.write = pattern}});
    if (step > moves) return memory.run({{.expect = pattern}});
    // Half a line more turns a rotating pattern by 16 bits, so that its cells change too.
    const auto distance =
        static_cast<std::uint32_t>(rng.below(block_bytes / line_bytes) * line_bytes + line_bytes / 2);
    memory.exchange(distance);
    pattern = pattern.exchanged(distance);
  });
}

}  // namespace

Check block_move_check() {
  return {
      .name = "memory.block_move",
      .summary = "shifting patterns, their inverses and random words, moved about and verified at the end",
      .traits = {.offsets = Offsets::after_move},
      .levels = from_standard,
      .seconds = {0.2, 12, 130},
      .parameters = {Parameter::count("moves", "moves of all data in a round", {2, 64, 64}),
                     Parameter::count("rounds", "patterns: random, shifting, its inverse, and so on",
                                      {1, 3, 30})},
      .run = in_rounds("rounds", [](CheckContext& context, std::uint64_t round) {
        const Pattern shifting = Pattern::rotating(1U << (round / 3 % 32));
        const std::array patterns{Pattern::random(context.seed(round)), shifting, ~shifting};
        move_blocks(context, patterns.at(round % 3), context.seed(round));
      })};
}

}  // namespace gpuvet::memory
