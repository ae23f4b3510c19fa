// Where a device is in its plan. The supervisor, the library, the log and the live display all read this.
#pragma once

#include "model/event.hpp"

namespace gpuvet {

struct DeviceProgress {
  std::string check;  // the one that started last; empty before the first
  std::uint64_t pass = 0;
  bool running = false;
  Seconds check_began{0};
  double fraction = 0;  // of that check
  Rates rates;          // the latest of a running check
  std::optional<event::CaseStarted> current_case;
  Activity activity = Activity::device;
  bool finished = false;

  void follow(const EventBody& body, Seconds time);

  // How much of the pass is done, with each check weighed by its usual time.
  [[nodiscard]] double share_of_pass(const Plan& plan) const;
};

}  // namespace gpuvet
