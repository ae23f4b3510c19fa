// Decides when a silent worker has been silent for too long.
#pragma once

#include <algorithm>

#include "model/build_limit.hpp"
#include "model/event.hpp"

namespace gpuvet {

class Watchdog {
 public:
  explicit Watchdog(Seconds hang_timeout) : hang_timeout_(hang_timeout) {}

  void handle(const EventBody& body) {
    // The sensors' threads go on while the device hangs.
    if (std::holds_alternative<event::SensorsFound>(body) || std::holds_alternative<event::Sampled>(body) ||
        std::holds_alternative<event::Counted>(body) || std::holds_alternative<event::PortsRead>(body) ||
        std::holds_alternative<event::AccessChanged>(body)) {
      return;
    }
    silence_ = suspended_ = Seconds(0);
    if (const auto* working = std::get_if<event::Working>(&body)) activity_ = working->activity;
  }

  // The supervisor looks several times a second, so a long gap is time that it spent suspended.
  void pass(Seconds gap, bool worker_is_suspended = false) {
    (worker_is_suspended ? suspended_ : silence_) += std::min(gap, Seconds(0.25));
  }

  [[nodiscard]] Activity activity() const { return activity_; }
  [[nodiscard]] Seconds silence() const { return silence_; }
  [[nodiscard]] bool expired() const { return silence_ > limit(); }
  // Only the time that the worker was suspended alone counts, so a whole job may be suspended for any length.
  [[nodiscard]] bool suspended_too_long() const { return suspended_ > std::max(hang_timeout_, Seconds(5)); }

  [[nodiscard]] Seconds limit() const {
    return activity_ == Activity::device ? hang_timeout_ : build_limit(hang_timeout_);
  }

 private:
  Seconds hang_timeout_;
  Seconds silence_{0};
  Seconds suspended_{0};
  Activity activity_ = Activity::device;
};

}  // namespace gpuvet
