// Finds reads that disturb, or that fail when rows and banks change at every access.
#include "harness/memory.hpp"

namespace gpuvet::memory {

Check scatter_check() {
  return {
      .name = "memory.scatter",
      .summary = "random words, written once and read repeatedly in scattered order",
      .traits = {.offsets = Offsets::of_cell, .wait = Wait::incidental},
      .seconds = {0.15, 6, 90},
      .parameters = {Parameter::count("reads", "reads of all memory, each in another order", {2, 64, 1000})},
      .run = [](CheckContext& context) {
        const Pattern pattern = Pattern::random(context.seed());
        Memory memory = context.memory();
        context.rounds("reads", [&](std::uint64_t read) {
          Sweeps sweeps{{.order = Order::scattered, .expect = pattern}};
          if (read == 0) sweeps.insert(sweeps.begin(), {.write = pattern});
          memory.run(sweeps);
        });
      }};
}

}  // namespace gpuvet::memory
