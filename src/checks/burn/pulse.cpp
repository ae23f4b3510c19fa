// Finds power supplies and regulators that cannot follow a sudden change of load.
#include "checks/burn/pulse.hpp"

#include <thread>

#include "checks/burn/burner.hpp"

namespace gpuvet::burn {
namespace {

void pulse(CheckContext& context) {
  // Short products make sharp edges.
  Burner burner(context, strongest_kind,
                {.time = context.time("time"), .seed = context.seed(), .product_time = Seconds(1e-3)});
  std::uint64_t swings = 0;
  bool was_on = false;
  context.repeat_for(context.time("time"), [&](std::uint64_t round) {
    const Phase phase = pulse_phase(monotonic_now());
    // A batch that would mostly fall after the edge is not started.
    const bool on = round == 0 || (phase.on && phase.left > Seconds(1.5e-3));
    if (on && !was_on) context.metrics().listed["swings"] = static_cast<double>(++swings);
    was_on = on;
    if (on) return burner.burn(phase.left);
    context.device_context().emit(event::Working{Activity::device});
    std::this_thread::sleep_for(std::min(phase.left, Seconds(0.1)));
  });
}

}  // namespace

Check pulse_check() {
  return with_varying_load(on_matrix_units(
      timed_check("burn.pulse", "swings between idle and full load every 20 ms to 2 s, all devices in step",
                  thorough_only, {2, 28, 168}, pulse)));
}

}  // namespace gpuvet::burn
