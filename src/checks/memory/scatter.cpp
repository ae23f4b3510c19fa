// Finds reads that disturb, or that fail when rows and banks change at every access.
#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"

namespace gpuvet::memory {

Check scatter_check() {
  return {
      .name = "memory.scatter",
      .summary = "random words, written once and read repeatedly in scattered order",
      .needs = {.region = true},
      .seconds = {0.15, 6, 90},
      .parameters = {Parameter::count("reads", "reads of all memory, each in another order", {2, 64, 1000})},
      .run = [](Rig& rig) {
        const Pattern pattern = Pattern::random(rig.seed());
        Memory memory = rig.memory();
        rig.rounds("reads", [&](std::uint64_t read) {
          Sweeps sweeps{{.order = Order::scattered, .expect = pattern}};
          if (read == 0) sweeps.insert(sweeps.begin(), {.write = pattern});
          memory.run(sweeps);
        });
      }};
}

}  // namespace gpuvet::memory
