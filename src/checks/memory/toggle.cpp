// Finds errors that need noise on the memory bus: as many data lines as can change do so at every transfer.
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

// The first pair changes all eight lines of a byte. Bus inversion undoes that, since it sends the complement
// of a byte in which more than four lines would change, or be low. The others have four set bits in a byte or
// four changes, which it leaves alone.
constexpr std::array<std::pair<std::uint8_t, std::uint8_t>, 4> toggled_bytes{
    {{0x00, 0xff}, {0x0f, 0xf0}, {0x55, 0xaa}, {0x00, 0x0f}}};

// How many bytes cross the bus at once differs between kinds of memory: 1, 2, 4 and so on up to 32 are tried.
constexpr std::uint64_t bus_widths = 6;

void toggle_lines(CheckContext& context) {
  Memory memory = context.memory();
  context.rounds("rounds", [&](std::uint64_t) {
    context.each(toggled_bytes.size() * bus_widths, [&](std::uint64_t index) {
      const auto [first, second] = toggled_bytes.at(index / bus_widths);
      memory.run(inversions(Pattern::alternating(first, second, 1U << index % bus_widths)));
    });
  });
}

}  // namespace

Check toggle_check() {
  return {.name = "memory.toggle",
          .summary = "patterns that switch the most data lines at once, with and without bus inversion",
          .traits = {.offsets = Offsets::of_cell, .stuck_sightings = 24, .steady_rate = true},
          .levels = from_standard,
          .seconds = {3.3, 7, 100},
          .parameters = {Parameter::count("rounds", "sets of all 24 patterns", {1, 2, 30})},
          .run = toggle_lines};
}

}  // namespace gpuvet::memory
