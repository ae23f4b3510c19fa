// The driver's device-to-device copy, timed and verified.
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

// Copies one half of each span over the other half, which holds the complement of what is to come.
Seconds copy_halves(CheckContext& context, const Pattern& pattern, bool upward) {
  Memory whole = context.memory();
  Spans sources;
  Spans targets;
  std::vector<std::pair<Span, Span>> copies;
  for (const Span& span : whole.spans()) {
    const std::uint64_t half = span.size_bytes / 2;
    sources.push_back(span.part(upward ? 0 : half, half));
    targets.push_back(span.part(upward ? half : 0, half));
    targets.back().pattern_offset = sources.back().pattern_offset;
    copies.emplace_back(sources.back(), targets.back());
  }
  Memory target(context, targets);
  Seconds time{0};
  context.each(3, [&](std::uint64_t step) {
    if (step == 0) Memory(context, sources).run({{.write = pattern}});
    if (step == 1) target.run({{.write = ~pattern}});
    if (step < 2) return;
    time = target.copy(copies);
    target.run({{.expect = pattern}});
  });
  return time;
}

}  // namespace

Check copy_check() {
  return {
      .name = "memory.copy",
      .summary = "the bandwidth of copies from each half of memory to the other, with every byte verified",
      .needs = {.whole_device = true},
      .traits = {.offsets = Offsets::after_move, .benchmark = Benchmark::also},
      .levels = from_standard,
      .seconds = {0.2, 2, 20},
      .parameters = {Parameter::count("rounds", "copies in both directions", {1, 8, 100})},
      .run = [](CheckContext& context) {
        double bytes = 0;
        Seconds time{0};
        context.rounds("rounds", [&](std::uint64_t round) {
          context.each(2, [&](std::uint64_t way) {
            time += copy_halves(context, Pattern::random(context.seed(2 * round + way)), way == 0);
            bytes += static_cast<double>(total_bytes(context.memory().spans()));
          });
          context.metrics().bytes_per_second = bytes / time.count();
        });
      }};
}

}  // namespace gpuvet::memory
