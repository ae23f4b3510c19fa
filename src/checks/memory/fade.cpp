// Finds cells that lose their charge between refreshes.
#include "harness/memory.hpp"

namespace gpuvet::memory {

Check fade_check() {
  return {.name = "memory.fade",
          .summary = "bit fade: write, leave memory idle, verify; all zeros, then all ones",
          .traits = {.offsets = Offsets::of_cell, .wait = Wait::while_idle},
          .levels = from_standard,
          .seconds = {0.15, 0.15, 0.15},
          .parameters = {Parameter::time("wait", "idle time for each polarity", {0.1, 10, 300})},
          .expected = [](const Settings& parameters) { return 2 * std::get<Seconds>(parameters.at("wait")); },
          .run =
              [](CheckContext& context) {
                Memory memory = context.memory();
                context.each(2, [&](std::uint64_t polarity) {
                  const Pattern pattern = Pattern::constant(polarity == 0 ? 0 : 0xffffffff);
                  memory.run({{.write = pattern}});
                  context.device_context().region().flush_caches();  // the data must wait in memory
                  context.sharing().rest(context.time("wait"));
                  context.memory().run({{.expect = pattern}});
                });
              }};
}

}  // namespace gpuvet::memory
