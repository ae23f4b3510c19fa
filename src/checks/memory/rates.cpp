#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"

namespace gpuvet::memory {
namespace {

// Each sweep's work is verified by itself or by the next.
void measure_rates(Rig& rig) {
  constexpr std::array names{"write_bytes_per_second", "rewrite_bytes_per_second", "verify_bytes_per_second"};
  Memory memory = rig.memory();
  std::array<double, names.size()> best{};
  rig.each(rig.count("runs"), [&](std::uint64_t run) {
    const Sweeps sweeps = inversions(Pattern::random(rig.seed(run)));
    rig.each(sweeps.size(), [&](std::uint64_t index) {
      best.at(index) =
          std::max(best.at(index), rig.bytes_per_second_of([&] { memory.run({sweeps[index]}); }));
    });
  });
  if (rig.failed()) return;
  for (std::size_t index = 0; index < names.size(); ++index) rig.metric(names[index], best[index]);
}

}  // namespace

Check rates_benchmark() {
  return {
      .name = "bench.memory",
      .summary = "the rates at which random words are written, rewritten and verified",
      .needs = {.region = true},
      .levels = no_level,
      .seconds = {0.7, 0.7, 0.7},
      .parameters = {Parameter::count("runs", "sweeps of each kind, of which the best counts", {5, 5, 5})},
      .run = measure_rates};
}

}  // namespace gpuvet::memory
