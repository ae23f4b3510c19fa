// Sizes launches so that none comes near a display's watchdog, however slow the device is.
#pragma once

#include <algorithm>

#include "base/quantity.hpp"

namespace gpuvet::opencl {

// What a launch aims at. A desktop stays usable up to 100 ms; the rest is margin for a clock that drops.
inline constexpr Seconds launch_aim{0.025};

// Work is counted in any unit. The first launch is small, and growth is limited to what was measured.
class LaunchSizer {
 public:
  explicit LaunchSizer(std::uint64_t first_work, Seconds aim = launch_aim)
      : launch_work_(first_work), aim_(aim) {}

  [[nodiscard]] std::uint64_t launch_work() const { return launch_work_; }

  // How much to queue before waiting for it.
  [[nodiscard]] std::uint64_t batch_work() const { return measured_ ? 4 * launch_work_ : launch_work_; }

  void record(std::uint64_t work, Seconds time) {
    const double fitting = static_cast<double>(work) * (aim_ / std::max(time, Seconds(1e-6)));
    const double proven = static_cast<double>(std::max(launch_work_, 64 * work));
    // A small batch is mostly overhead, so it may shrink the launches only if it really overran.
    const double floor = time > aim_ ? 1.0 : static_cast<double>(launch_work_);
    launch_work_ = static_cast<std::uint64_t>(std::clamp(fitting, floor, proven));
    measured_ = true;
  }

 private:
  std::uint64_t launch_work_;
  Seconds aim_;
  bool measured_ = false;
};

}  // namespace gpuvet::opencl
