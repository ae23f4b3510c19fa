// Finds bridged bits: any two bits of a 32-byte sector are given 01 and 10 by one of eight backgrounds.
#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"
#include "model/seed.hpp"

namespace gpuvet::memory {

void backgrounds(Rig& rig, Memory& memory, std::uint64_t seed) {
  rig.each(8, [&](std::uint64_t number) {
    memory.run(
        inversions(Pattern::background(static_cast<std::uint32_t>(number), derive_seed(seed, number))));
  });
}

Check backgrounds_check() {
  return {.name = "memory.backgrounds",
          .summary = "eight backgrounds that separate every pair of bits in a 32-byte sector",
          .needs = {.region = true},
          .seconds = {1.1, 9, 110},
          .parameters = {Parameter::count("rounds", "sets of all eight", {1, 8, 100})},
          .run = [](Rig& rig) {
            Memory memory = rig.memory();
            rig.rounds("rounds", [&](std::uint64_t round) { backgrounds(rig, memory, rig.seed(round)); });
          }};
}

}  // namespace gpuvet::memory
