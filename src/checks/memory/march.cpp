// March C-: finds stuck, transition and address faults, and coupling between words of different slices.
// Inside a slice there is no order, and coupling is left to the fresh random patterns of this and the other
// checks.
#include "checks/memory/algorithms.hpp"

namespace gpuvet::memory {

void march(Memory& memory, std::uint64_t seed) {
  const Pattern p = Pattern::random(seed);
  memory.run({
      {.write = p},
      {.order = Order::up, .expect = p, .write = ~p},
      {.order = Order::up, .expect = ~p, .write = p},
      {.order = Order::down, .expect = p, .write = ~p},
      {.order = Order::down, .expect = ~p, .write = p},
      {.expect = p},
  });
}

Check march_check() {
  return {.name = "memory.march",
          .summary = "March C- over random words, with its direction kept from slice to slice",
          // Over the retention slice too, since no later check sees coupling across its edges.
          .needs = {.whole_region = true},
          .traits = {.offsets = Offsets::of_cell,
                     .stuck_sightings = 2,
                     .simple_faults = true,
                     .varied_data = true,
                     .clears_memory = true,
                     .steady_rate = true},
          .seconds = {0.35, 12, 180},
          .parameters = {Parameter::count("rounds", "patterns", {1, 32, 500})},
          .run = [](CheckContext& context) {
            Memory memory = context.memory();
            context.rounds("rounds", [&](std::uint64_t round) {
              march(memory, context.seed(round));
              context.metrics().slice_bytes = static_cast<double>(memory.ordered_slice_bytes());
            });
          }};
}

}  // namespace gpuvet::memory
