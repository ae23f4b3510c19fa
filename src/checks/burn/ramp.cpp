// Finds cards with too little voltage. At full power a card lowers its clock, so they fail under a light
// load, which lets it boost.
#include "checks/burn/ramp.hpp"

#include <thread>

#include "checks/burn/burner.hpp"

namespace gpuvet::burn {
namespace {

// Short, so that the card should see an even load and keep its clock.
constexpr Seconds duty_period{0.02};

// Each batch is followed by as much rest as its measured time asks for.
void hold(CheckContext& context, Burner& burner, double percent, Seconds time) {
  const Seconds end = monotonic_now() + time;
  context.hold_load(percent);
  Seconds rest_until{0};
  context.repeat_for(time, [&](std::uint64_t) {
    if (monotonic_now() >= rest_until) {
      const Seconds busy = time_of([&] { burner.burn(duty_period * percent / 100); });
      rest_until = monotonic_now() + busy * (100 / percent - 1);
    }
    std::this_thread::sleep_for(std::min(std::min(rest_until, end) - monotonic_now(), Seconds(0.1)));
  });
}

void ramp(CheckContext& context) {
  const Seconds time = context.time("time");
  Burner burner(context, {"fp32", NumberFormat::fp32, LoadKind::Units::vector},
                {.time = time, .seed = context.seed(), .product_time = Seconds(5e-4)});
  const std::vector<double> loads = ramp_loads(context.seed());
  context.each(loads.size(), [&](std::uint64_t step) {
    hold(context, burner, loads[step], time / loads.size());
    context.metrics().listed["steps"] = static_cast<double>(step + 1);
  });
}

}  // namespace

Check ramp_check() {
  return with_varying_load(
      timed_check("burn.ramp", "verified fp32 products at loads from 5% to 100%, in a climb and in jumps",
                  from_standard, {4, 20, 240}, ramp));
}

}  // namespace gpuvet::burn
