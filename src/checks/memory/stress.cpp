// Keeps the memory bus full, to find errors that need heat or noise.
#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"

namespace gpuvet::memory {
namespace {

void stress(Rig& rig) {
  const auto word = [&](const char* name) { return static_cast<std::uint32_t>(rig.count(name)); };
  Pattern pattern = Pattern::random(rig.seed());
  if (rig.has("pattern")) {
    pattern = Pattern::paired(word("pattern"), word(rig.has("odd_pattern") ? "odd_pattern" : "pattern"));
  }
  Memory memory = rig.memory();
  std::uint64_t sweeps = 0;
  const auto sweep = [&](std::uint64_t) {
    if (sweeps++ == 0) memory.run({{.write = pattern}});
    memory.run({{.expect = pattern, .write = ~pattern}});
    pattern = ~pattern;
  };
  if (rig.is_set("sweeps")) {
    rig.rounds("sweeps", sweep);
  } else {
    rig.repeat_for(rig.time("time"), sweep);
  }
  memory.run({{.expect = pattern}});
}

}  // namespace

Check stress_check() {
  return {.name = "memory.stress",
          .summary = "verify-and-invert sweeps back to back at full bandwidth",
          .needs = {.region = true},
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
