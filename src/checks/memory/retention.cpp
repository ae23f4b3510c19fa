// Finds data that does not last while the rest of memory is busy, at no cost in time. A small slice at a
// seeded place is set aside, given the pattern tests that the other checks now leave it out of, written once,
// and read before each of them.
#include "checks/memory/checks.hpp"
#include "checks/memory/memory.hpp"
#include "model/seed.hpp"

namespace gpuvet::memory {
namespace {

void set_slice_aside(Rig& rig, std::uint64_t from, std::uint64_t size_bytes) {
  Region& region = rig.station().region();
  region.hold(from, from + size_bytes);
  Memory slice(rig, region.held_spans());
  solid_inversions(slice);
  march(slice, rig.seed(1));
  backgrounds(rig, slice, rig.seed(2));
  slice.run({{.write = Pattern::random(rig.seed())}});
  region.flush_caches();
  rig.metric("slice_bytes", static_cast<double>(size_bytes));
  rig.metric("slice_offset", static_cast<double>(from));
}

void watch_slice(Rig& rig, bool is_last) {
  Region& region = rig.station().region();
  const std::uint64_t blocks = region.size_bytes() / block_bytes;
  if (blocks < 2 && !is_last) return;  // it would leave the other checks nothing
  if (region.held_spans().empty()) {
    const std::uint64_t slice_blocks = std::clamp<std::uint64_t>(blocks / 256, 1, 256);
    set_slice_aside(rig, Dice(rig.seed(0)).below(blocks - slice_blocks + 1) * block_bytes,
                    slice_blocks * block_bytes);
  }
  Memory(rig, region.held_spans()).run({{.expect = Pattern::random(rig.seed())}});
  rig.metric("held_seconds", region.held_time().count());
}

}  // namespace

Check retention_check() {
  return {.name = "memory.retention",
          .summary = "a small slice, pattern-tested, then written once and read throughout the memory checks",
          .needs = {.region = true},
          .seconds = {0.02, 0.02, 0.02},
          .run = [](Rig& rig) { watch_slice(rig, true); },
          .watch = [](Rig& rig) { watch_slice(rig, false); }};
}

}  // namespace gpuvet::memory
