// The memory under test: several buffers, addressed as one region.
#pragma once

#include "checks/memory/canary.hpp"
#include "checks/station.hpp"

namespace gpuvet::memory {

class Region {
 public:
  // Takes the memory, and reports how much and why. Throws CheckFailed if it gets none.
  // `set_aside` is told the size first, and may take a part for buffers that its check verifies too. It
  // returns how much that is.
  explicit Region(Station& station, const std::function<std::uint64_t(std::uint64_t)>& set_aside = {});

  [[nodiscard]] Sweeper& sweeper() { return sweeper_; }
  [[nodiscard]] Canary& canary() { return canary_; }
  [[nodiscard]] const Spans& spans() const { return spans_; }
  [[nodiscard]] std::uint64_t size_bytes() const { return total_bytes(spans_); }

  // Keeps a stretch from the other checks until release().
  void hold(std::uint64_t from, std::uint64_t to) {
    held_ = {from, to};
    held_since_ = monotonic_now();
  }
  [[nodiscard]] Seconds held_time() const { return monotonic_now() - held_since_; }
  void release() { held_ = {}; }
  [[nodiscard]] Spans held_spans() const { return clip(spans_, held_.first, held_.second); }
  [[nodiscard]] Spans open_spans() const;

  // Streams enough data through the caches that whatever is read next has been in memory since it was
  // written.
  void flush_caches();
  // A sweep over at least this much does the same for the next one, if that goes the same way.
  [[nodiscard]] std::uint64_t flush_bytes() const { return total_bytes(flush_spans_); }

 private:
  void find_flush_spans(Station& station);

  Sweeper sweeper_;
  Canary canary_;
  Spans spans_;
  Spans flush_spans_;
  std::pair<std::uint64_t, std::uint64_t> held_;
  Seconds held_since_{0};
};

}  // namespace gpuvet::memory
