// Finds bridged bits: any two bits of a 32-byte sector are given 01 and 10 by one of eight backgrounds.
#include "base/seed.hpp"
#include "checks/memory/algorithms.hpp"

namespace gpuvet::memory {

void backgrounds(CheckContext& context, Memory& memory, std::uint64_t seed) {
  context.each(8, [&](std::uint64_t number) {
    memory.run(
        inversions(Pattern::background(static_cast<std::uint32_t>(number), derive_seed(seed, number))));
  });
}

Check backgrounds_check() {
  return {
      .name = "memory.backgrounds",
      .summary = "eight backgrounds that separate every pair of bits in a 32-byte sector",
      .traits = {.offsets = Offsets::of_cell, .stuck_sightings = 8, .varied_data = true, .steady_rate = true},
      .seconds = {1.1, 9, 110},
      .parameters = {Parameter::count("rounds", "sets of all eight", {1, 8, 100})},
      .run = [](CheckContext& context) {
        Memory memory = context.memory();
        context.rounds("rounds",
                       [&](std::uint64_t round) { backgrounds(context, memory, context.seed(round)); });
      }};
}

}  // namespace gpuvet::memory
