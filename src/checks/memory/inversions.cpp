// Moving inversions: each word is verified and inverted in one visit, so that a write which disturbs another
// word is seen whichever of the two comes first.
#include "checks/memory/algorithms.hpp"

namespace gpuvet::memory {
namespace {

// Takes every cell through both transitions.
Sweeps there_and_back(const Pattern& pattern) {
  return {
      {.write = pattern},
      {.order = Order::up, .expect = pattern, .write = ~pattern},
      {.order = Order::down, .expect = ~pattern, .write = pattern},
      {.expect = pattern},
  };
}

// A check of constant or shifting patterns, one a round.
Check inversions_check(const std::string& name, const std::string& what, ByLevel<bool> levels,
                       ByLevel<double> seconds, const Parameter& rounds,
                       Pattern (*pattern_of)(std::uint64_t round)) {
  return {.name = "memory.inversions." + name,
          .summary = "moving inversions with " + what,
          .traits = {.offsets = Offsets::of_cell,
                     .stuck_sightings = 1,
                     .simple_faults = true,
                     .steady_rate = true},
          .levels = levels,
          .seconds = seconds,
          .parameters = {rounds},
          .run = in_rounds(rounds.name, [=](CheckContext& context, std::uint64_t round) {
            context.memory().run(there_and_back(pattern_of(round)));
          })};
}

}  // namespace

void solid_inversions(Memory& memory) { memory.run(there_and_back(Pattern::constant(0))); }

Check solid_inversions_check() {
  return inversions_check("solid", "all zeros and all ones", every_level, {0.25, 2, 20},
                          Parameter::count("rounds", "repeats", {1, 8, 80}),
                          [](std::uint64_t) { return Pattern::constant(0); });
}

Check byte_inversions_check() {
  return inversions_check("8bit", "one bit set in every byte, from 0x80 down", from_standard, {0.25, 2.5, 20},
                          Parameter::count("shifts", "positions of the bit", {1, 8, 8}, 1, 8),
                          [](std::uint64_t shift) { return Pattern::constant(0x80808080U >> shift); });
}

Check shifting_inversions_check() {
  return inversions_check("32bit", "one bit that moves on from word to word", from_standard, {0.25, 9, 80},
                          Parameter::count("shifts", "starting bits", {1, 32, 32}, 1, 32),
                          [](std::uint64_t shift) { return Pattern::rotating(1U << shift); });
}

Check random_inversions_check() {
  return {.name = "memory.inversions.random",
          .summary = "moving inversions with fresh random words in each round",
          .traits = {.offsets = Offsets::of_cell,
                     .stuck_sightings = 1,
                     .simple_faults = true,
                     .varied_data = true,
                     .steady_rate = true},
          .seconds = {0.3, 10, 150},
          .parameters = {Parameter::count("rounds", "patterns", {2, 64, 1000}),
                         Parameter::seeded("pattern", "one word for all of memory", 0xffffffff)},
          .run = in_rounds("rounds", [](CheckContext& context, std::uint64_t round) {
            context.memory().run(
                inversions(context.has("pattern")
                               ? Pattern::constant(static_cast<std::uint32_t>(context.count("pattern")))
                               : Pattern::random(context.seed(round))));
          })};
}

}  // namespace gpuvet::memory
