// Keeps the memory bus full, to find errors that need heat or noise.
#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"

namespace gpuvet::memory {

Check stress_check() {
  return {.name = "memory.stress",
          .summary = "verify-and-invert sweeps back to back at full bandwidth",
          .needs = {.region = true},
          .levels = from_standard,
          .seconds = {0.1, 0.1, 0.1},
          .parameters = {Parameter::time("time", "how long", {0.2, 30, 400}),
                         Parameter::seeded("pattern", "one word for all of memory", 0xffffffff)},
          .expected = [](const Settings& parameters) { return std::get<Seconds>(parameters.at("time")); },
          .run =
              [](Rig& rig) {
                Pattern pattern = rig.has("pattern")
                                      ? Pattern::constant(static_cast<std::uint32_t>(rig.count("pattern")))
                                      : Pattern::random(rig.seed());
                Memory memory = rig.memory();
                rig.repeat_for(rig.time("time"), [&](std::uint64_t round) {
                  if (round == 0) memory.run({{.write = pattern}});
                  memory.run({{.expect = pattern, .write = ~pattern}});
                  pattern = ~pattern;
                });
                memory.run({{.expect = pattern}});
              }};
}

}  // namespace gpuvet::memory
