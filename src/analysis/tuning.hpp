// From events to a device's Tuning, and what that says of its clocks.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

// What a check has done since its last progress event, if anything.
std::optional<TimedWork> recent_work(const event::Progress& step);

// For the fold. The device's health and progress are as they stood before this event.
void fold_tuning(DeviceReport& device, const EventBody& body, Seconds time);

// Chooses the checks whose rates stand for the pairs of clocks.
void conclude_tuning(DeviceReport& device);

// GDDR6 and later repeat a transfer that failed, so a clock that is too high first costs bandwidth.
struct BandwidthLoss {
  std::string check;
  double low_mhz = 0;
  double high_mhz = 0;
  double low_rate = 0;  // at `low_mhz`
  double high_rate = 0;
};

// The worst that the run has shown so far.
std::optional<BandwidthLoss> bandwidth_loss(const DeviceReport& device);
std::optional<Finding> judge_memory_clock(const DeviceReport& device);

// " In burn.ramp it went wrong at 5 to 15% load, with the core at 2730 MHz.", or nothing.
std::string describe_failing_loads(const Tuning& tuning);

}  // namespace gpuvet
