// Finds cells that lose their charge between refreshes.
#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"

namespace gpuvet::memory {

Check fade_check() {
  return {.name = "memory.fade",
          .summary = "bit fade: write, leave memory idle, verify; all zeros, then all ones",
          .needs = {.region = true},
          .levels = from_standard,
          .seconds = {0.15, 0.15, 0.15},
          .parameters = {Parameter::time("wait", "idle time for each polarity", {0.1, 10, 300})},
          .expected = [](const Settings& parameters) { return 2 * std::get<Seconds>(parameters.at("wait")); },
          .run =
              [](Rig& rig) {
                Memory memory = rig.memory();
                rig.each(2, [&](std::uint64_t polarity) {
                  const Pattern pattern = Pattern::constant(polarity == 0 ? 0 : 0xffffffff);
                  memory.run({{.write = pattern}});
                  rig.station().region().flush_caches();  // the data must wait in memory
                  rig.sleep(rig.time("wait"));
                  rig.memory().run({{.expect = pattern}});
                });
              }};
}

}  // namespace gpuvet::memory
