// Modulo-N: every Nth unit is written and left alone while all the others are overwritten. A write narrower
// than a sector rewrites its neighbours too, so only the 64-byte unit really leaves its victim untouched.
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

void modulo_round(CheckContext& context, std::uint64_t round) {
  const std::uint64_t shift = round + (context.has("shift") ? context.count("shift") : context.seed());
  const std::uint64_t modulus = context.count("modulus");
  const std::string& unit = context.choice("unit");
  const Pattern pattern = Pattern::modulo(
      static_cast<std::uint32_t>(context.has("pattern") ? context.count("pattern") : context.seed(round)),
      static_cast<std::uint32_t>(modulus), static_cast<std::uint32_t>(shift % modulus),
      unit == "line"   ? 16
      : unit == "word" ? 1
                       : 2);
  Memory memory = context.memory();
  context.each(context.count("polarities"), [&](std::uint64_t polarity) {
    const Pattern p = polarity == 0 ? pattern : ~pattern;
    Sweeps sweeps{{.cells = Cells::victims, .write = p}};
    sweeps.insert(sweeps.end(), context.count("overwrites"), {.cells = Cells::others, .write = p});
    sweeps.push_back({.expect = p});
    memory.run(sweeps);
  });
}

}  // namespace

Check modulo_check() {
  return {.name = "memory.modulo",
          .summary = "every Nth unit keeps a pattern while the others are overwritten with its complement",
          .traits = {.offsets = Offsets::of_cell},
          .levels = from_standard,
          .seconds = {0.25, 6, 60},
          .parameters = {Parameter::count("modulus", "N", {20, 20, 20}, 2, 65536),
                         Parameter::count("shifts", "sets of victims, one after another", {1, 20, 20}),
                         Parameter::seeded("shift", "the first set of victims", 65535),
                         Parameter::seeded("pattern", "the victims' word", 0xffffffff),
                         Parameter::count("polarities", "2 repeats each shift with the complement", {2, 2, 2},
                                          1, 2),
                         Parameter::count("overwrites", "times that the others are written", {2, 2, 16}, 1,
                                          10000),
                         Parameter::choice("unit", "64, 4 or 8 bytes", {"line", "word", "long"})},
          .run = in_rounds("shifts", modulo_round)};
}

}  // namespace gpuvet::memory
