// The memory under test: several buffers, addressed as one region.
#pragma once

#include "memory/canary.hpp"
#include "memory/fault_sample.hpp"
#include "model/event.hpp"
#include "os/desktop.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet::memory {

// What a region is taken from, and who is told of it.
struct RegionSource {
  opencl::Device& device;
  opencl::LaunchTracker& tracker;
  const MemoryRequest& request;
  const sensors::Source* sensors;
  const Emit& emit;
};

class Region {
 public:
  // Takes the memory, and reports how much and why. Throws Failure if it gets none.
  // `set_aside` is told the size first, and may take a part for buffers that its check verifies too. It
  // returns how much that is.
  explicit Region(const RegionSource& source,
                  const std::function<std::uint64_t(std::uint64_t)>& set_aside = {});

  [[nodiscard]] Sweeper& sweeper() { return sweeper_; }
  [[nodiscard]] Canary& canary() { return canary_; }
  [[nodiscard]] FaultSample& faults() { return faults_; }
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

  // Warns, once, if the system has begun to page the card's memory out.
  void watch_for_paging();

  // Streams enough data through the caches that whatever is read next has been in memory since it was
  // written.
  void flush_caches();
  // A sweep over at least this much does the same for the next one, if that goes the same way.
  [[nodiscard]] std::uint64_t flush_bytes() const { return total_bytes(flush_spans_); }

 private:
  void find_flush_spans(const RegionSource& source);

  std::optional<os::Adapter> watched_;
  Emit emit_;
  Sweeper sweeper_;
  Canary canary_;
  FaultSample faults_;
  Spans spans_;
  Spans flush_spans_;
  std::pair<std::uint64_t, std::uint64_t> held_;
  Seconds held_since_{0};
};

}  // namespace gpuvet::memory
