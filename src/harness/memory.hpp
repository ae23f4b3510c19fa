// Runs the sweeps of a memory check. A check gets one from CheckContext::memory().
#pragma once

#include "harness/check_context.hpp"
#include "memory/region.hpp"
#include "memory/sweep.hpp"

namespace gpuvet::memory {

// Some spans, bound to the CheckContext that is told of their progress and faults. Every word that is
// verified has been through memory since it was written, unless the report says otherwise.
class Memory {
 public:
  Memory(CheckContext& context, Spans spans);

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

  CheckContext& context_;
  Region& region_;
  Spans spans_;
  std::uint64_t ordered_slice_bytes_ = 0;
  std::uint64_t launches_ = 0;
  // The direction of the last launch, if that was large enough to flush the caches for a next one like it.
  std::optional<bool> streamed_descending_;
};

// The `run` of a check that is nothing but as many rounds as its parameter says.
template <class Round>
auto in_rounds(const std::string& parameter, Round round) {
  return [=](CheckContext& context) {
    context.rounds(parameter, [&](std::uint64_t number) { round(context, number); });
  };
}

}  // namespace gpuvet::memory
