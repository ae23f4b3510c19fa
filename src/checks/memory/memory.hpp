// What memory checks are written in: sweeps of patterns over the region.
#pragma once

#include "checks/memory/region.hpp"
#include "checks/rig.hpp"

namespace gpuvet::memory {

enum class Order {
  any,
  // Slices are launched one after another in this direction. Inside a slice OpenCL promises no order.
  up,
  down,
  // 64-byte lines are read in a seeded order. For sweeps that only verify.
  scattered,
};

enum class Cells {
  all,
  victims,  // of the modulo pattern that is written
  others,
  walked,  // in each MiB: the first and the last word, and those one address bit away from them
};

// Verifies that each word is `expect`, then writes `write`.
struct Sweep {
  Order order = Order::any;
  Cells cells = Cells::all;
  std::optional<Pattern> expect;
  std::optional<Pattern> write;
};

using Sweeps = std::vector<Sweep>;

// Write, verify and invert, verify.
Sweeps inversions(const Pattern& pattern);
// Write and verify.
Sweeps fill_and_verify(const Pattern& pattern);

// Some spans, bound to the rig that hears of their progress and faults. Every word that is verified has been
// through memory since it was written, unless the report says otherwise.
class Memory {
 public:
  Memory(Rig& rig, Spans spans);

  void run(const Sweeps& sweeps);

  // Each word changes places with the one whose offset differs in the bits of `distance_bytes`, a multiple of
  // 16 below 1 MiB.
  void exchange(std::uint32_t distance_bytes);

  // Copies with the driver's own call. Returns the time taken.
  Seconds copy(const std::vector<std::pair<Span, Span>>& from_and_to);

  [[nodiscard]] const Spans& spans() const { return spans_; }

  // The largest slice of an ordered sweep so far.
  [[nodiscard]] std::uint64_t ordered_slice_bytes() const { return ordered_slice_bytes_; }

 private:
  void run_one(const Sweep& sweep);
  void launch(const Launch& launch);
  void report(Mismatches& found, bool overwritten);

  Rig& rig_;
  Region& region_;
  Spans spans_;
  std::uint64_t ordered_slice_bytes_ = 0;
  std::uint64_t launches_ = 0;
  // The direction of the last launch, if that was large enough to flush the caches for a next one like it.
  std::optional<bool> streamed_descending_;
};

}  // namespace gpuvet::memory
