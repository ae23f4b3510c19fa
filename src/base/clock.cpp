#include <atomic>
#include <mutex>
#include <thread>

#include "base/quantity.hpp"

namespace gpuvet {
namespace {

Seconds steady_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

// A thread looks at it all the time, so a long gap between two looks is a suspension.
struct WakingClock {
  std::atomic<bool> is_on = false;
  std::mutex mutex;
  Seconds last_look{0};
  Seconds suspended{0};
};

WakingClock waking_clock;

}  // namespace

Seconds monotonic_now() {
  if (!waking_clock.is_on) return steady_time();
  const std::lock_guard lock(waking_clock.mutex);
  const Seconds now = steady_time();
  if (now - waking_clock.last_look > Seconds(0.5)) waking_clock.suspended += now - waking_clock.last_look;
  waking_clock.last_look = now;
  return now - waking_clock.suspended;
}

void leave_out_suspensions() {
  waking_clock.last_look = steady_time();
  waking_clock.is_on = true;
  std::thread([] {
    for (;; monotonic_now()) std::this_thread::sleep_for(Seconds(0.1));
  }).detach();
}

}  // namespace gpuvet
