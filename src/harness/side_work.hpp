// A part of a later check's work that runs on a queue of its own while the memory checks sweep, since those
// leave the arithmetic idle. SweepSharing drives it, from the one thread that runs the checks.
#pragma once

#include <optional>

#include "base/quantity.hpp"

namespace gpuvet {

class SideWork {
 public:
  SideWork() = default;
  SideWork(const SideWork&) = delete;
  SideWork& operator=(const SideWork&) = delete;
  virtual ~SideWork() = default;

  [[nodiscard]] virtual bool has_work() const = 0;
  // Starts a launch that leaves room on the device and takes about `most` at most, and gives the time to
  // allow for it. Nothing where no work is left.
  virtual std::optional<Seconds> start_beside_sweeps(Seconds most) = 0;
  // Waits for that launch, if there is one, and reports its wrong results. Gives its time.
  virtual Seconds finish() = 0;
  // Does one launch on the whole device.
  virtual void work_alone() = 0;
};

}  // namespace gpuvet
