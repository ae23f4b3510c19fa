// Keeps the memory bus full, to find errors that need heat or noise.
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

void stress(CheckContext& context) {
  const auto word = [&](const char* name) { return static_cast<std::uint32_t>(context.count(name)); };
  Pattern pattern = Pattern::random(context.seed());
  if (context.has("pattern")) {
    pattern = Pattern::paired(word("pattern"), word(context.has("odd_pattern") ? "odd_pattern" : "pattern"));
  }
  Memory memory = context.memory();
  std::uint64_t sweeps = 0;
  const auto sweep = [&](std::uint64_t) {
    if (sweeps++ == 0) memory.run({{.write = pattern}});
    memory.run({{.expect = pattern, .write = ~pattern}});
    pattern = ~pattern;
  };
  if (context.is_set("sweeps")) {
    context.rounds("sweeps", sweep);
  } else {
    context.repeat_for(context.time("time"), sweep);
  }
  memory.run({{.expect = pattern}});
}

}  // namespace

Check stress_check() {
  return {.name = "memory.stress",
          .summary = "verify-and-invert sweeps back to back at full bandwidth",
          .needs = {.whole_device = true},
          .traits = {.offsets = Offsets::of_cell, .steady_rate = true},
          .levels = from_standard,
          .seconds = {0.1, 0.1, 0.1},
          .parameters = {Parameter::time("time", "how long", {0.2, 30, 400}),
                         Parameter::count("sweeps", "if set, this many instead of a time", {1, 1, 1}),
                         Parameter::seeded("pattern", "one word for all of memory", 0xffffffff),
                         Parameter::seeded("odd_pattern", "with `pattern`, another for every second word",
                                           0xffffffff)},
          .expected = [](const Settings& parameters) { return std::get<Seconds>(parameters.at("time")); },
          .run = stress};
}

}  // namespace gpuvet::memory
