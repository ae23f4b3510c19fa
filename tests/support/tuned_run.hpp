// A run in which somebody moves a card's clocks.
#pragma once

#include "support/sample_run.hpp"

namespace gpuvet::test {

struct TunedRun : SampleRun {
  explicit TunedRun(std::uint32_t devices = 1) : SampleRun(devices) {
    report.plan.duration = Seconds(600);
    restore_traits(report, traits_of);
    tell(event::CheckStarted{"memory.march"}, 0);
  }

  void hold(double core_mhz, double memory_mhz, double bytes_per_second, double seconds = 4) {
    for (int tick = 0; tick < seconds * 4; ++tick) {
      now += Seconds(0.25);
      tell(event::Progress{0.5, {.recent_rate = bytes_per_second, .recent_seconds = 0.25}}, 0);
      sample(core_mhz, memory_mhz);
    }
  }

  void sample(double core_mhz, double memory_mhz, double celsius = 71) {
    tell(event::Sampled{{.celsius = celsius,
                         .watts = 431,
                         .limit_watts = 450,
                         .core_mhz = core_mhz,
                         .memory_mhz = memory_mhz,
                         .junction_celsius = 84,
                         .memory_celsius = 88,
                         .fan_percent = 62}},
         0);
  }

  const DeviceReport& conclude() {
    end_checks();
    return finish().devices.at(0);
  }
};

}  // namespace gpuvet::test
