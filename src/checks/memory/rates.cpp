#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

// Each sweep's work is verified by itself or by the next.
void measure_rates(CheckContext& context) {
  constexpr std::array rates{&Metrics::write_bytes_per_second, &Metrics::rewrite_bytes_per_second,
                             &Metrics::verify_bytes_per_second};
  Memory memory = context.memory();
  std::array<double, rates.size()> best{};
  context.each(context.count("runs"), [&](std::uint64_t run) {
    const Sweeps sweeps = inversions(Pattern::random(context.seed(run)));
    context.each(sweeps.size(), [&](std::uint64_t index) {
      best.at(index) =
          std::max(best.at(index), context.bytes_per_second_of([&] { memory.run({sweeps[index]}); }));
    });
  });
  if (context.failed()) return;
  for (std::size_t index = 0; index < rates.size(); ++index) context.metrics().*rates[index] = best[index];
}

}  // namespace

Check rates_benchmark() {
  return {
      .name = "bench.memory",
      .summary = "the rates at which random words are written, rewritten and verified",
      .needs = {.whole_device = true},
      .traits = {.steady_rate = true, .benchmark = Benchmark::only},
      .levels = no_level,
      .seconds = {0.7, 0.7, 0.7},
      .parameters = {Parameter::count("runs", "sweeps of each kind, of which the best counts", {5, 5, 5})},
      .run = measure_rates};
}

}  // namespace gpuvet::memory
