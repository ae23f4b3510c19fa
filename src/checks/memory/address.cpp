// Finds addresses that lead to the same cell.
#include "harness/memory.hpp"

namespace gpuvet::memory {

Check address_bits_check() {
  return {.name = "memory.address.bits",
          .summary = "words one address bit apart are different cells, across the region and inside each MiB",
          .needs = {.whole_region = true},
          .traits = {.offsets = Offsets::of_cell, .simple_faults = true},
          .seconds = {0.1, 0.5, 5},
          .parameters = {Parameter::count("rounds", "fresh values for the walked words", {1, 16, 256})},
          .run = [](CheckContext& context) {
            constexpr std::uint64_t walked_bytes_in_mib = 38 * sizeof(std::uint32_t);
            const std::uint64_t covered =
                context.device_context().region().size_bytes() / mib * walked_bytes_in_mib;
            context.metrics().covered_bytes = static_cast<double>(covered);
            context.rounds("rounds", [&](std::uint64_t round) {
              const Pattern values = Pattern::random(context.seed(round));
              context.memory().run({
                  {.cells = Cells::walked, .write = values},
                  {.cells = Cells::walked, .expect = values, .write = ~values},
                  {.cells = Cells::walked, .expect = ~values},
              });
            });
          }};
}

Check own_address_check() {
  return {.name = "memory.address.own",
          .summary = "every 8 bytes hold their own 64-bit offset in the region, then its complement",
          .needs = {.whole_region = true},
          .traits = {.offsets = Offsets::of_cell,
                     .stores_addresses = true,
                     .simple_faults = true,
                     .steady_rate = true},
          .seconds = {0.15, 0.15, 0.15},
          .run = [](CheckContext& context) { context.memory().run(inversions(Pattern::own_address())); }};
}

}  // namespace gpuvet::memory
