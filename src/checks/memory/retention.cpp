// Finds data that does not last while the rest of memory is busy, at no cost in time. A small slice at a
// seeded place is set aside, given the pattern tests that the other checks now leave it out of, written once,
// and read before each of them.
#include "base/seed.hpp"
#include "checks/memory/algorithms.hpp"

namespace gpuvet::memory {
namespace {

void set_slice_aside(CheckContext& context, std::uint64_t from, std::uint64_t size_bytes) {
  Region& region = context.device_context().region();
  region.hold(from, from + size_bytes);
  Memory slice(context, region.held_spans());
  solid_inversions(slice);
  march(slice, context.seed(1));
  backgrounds(context, slice, context.seed(2));
  slice.run({{.write = Pattern::random(context.seed())}});
  region.flush_caches();
  context.metrics().slice_bytes = static_cast<double>(size_bytes);
  context.metrics().covered_bytes = static_cast<double>(size_bytes);
  context.metrics().slice_offset = static_cast<double>(from);
}

void watch_slice(CheckContext& context, bool is_last) {
  Region& region = context.device_context().region();
  const std::uint64_t blocks = region.size_bytes() / block_bytes;
  if (blocks < 2 && !is_last) return;  // it would leave the other checks nothing
  if (region.held_spans().empty()) {
    const std::uint64_t slice_blocks = std::clamp<std::uint64_t>(blocks / 256, 1, 256);
    set_slice_aside(context, Rng(context.seed(0)).below(blocks - slice_blocks + 1) * block_bytes,
                    slice_blocks * block_bytes);
  }
  Memory(context, region.held_spans()).run({{.expect = Pattern::random(context.seed())}});
  context.metrics().listed["held_seconds"] = region.held_time().count();
}

}  // namespace

Check retention_check() {
  return {.name = "memory.retention",
          .summary = "a small slice, pattern-tested, then written once and read throughout the memory checks",
          .needs = {.whole_device = true},
          // The sightings are those of the three algorithms that the slice is given.
          .traits = {.offsets = Offsets::of_cell, .wait = Wait::while_busy, .stuck_sightings = 11},
          .seconds = {0.02, 0.02, 0.02},
          .run = [](CheckContext& context) { watch_slice(context, true); },
          .watch = [](CheckContext& context) { watch_slice(context, false); }};
}

}  // namespace gpuvet::memory
