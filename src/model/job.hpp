// What the supervisor hands a worker.
#pragma once

#include "model/device_info.hpp"
#include "model/plan.hpp"

namespace gpuvet {

struct Job {
  std::string library;  // the only driver that the worker loads; empty: name all platforms and exit
  std::optional<DeviceInfo> device;  // nothing: list the driver's devices and exit
  Plan plan;
  Position start;
  Seconds began{0};  // when the run did, by monotonic_now()
  // gpuvet watch has a worker of each kind.
  std::optional<Seconds> reading_interval;  // it reads the records this often, until it is stopped
  std::optional<double> share;              // it runs the plan in this share of the card's time
  std::vector<DeviceInfo> peers;            // it tests the links between those of them that it is told to
  bool builds = false;                      // it only fills the program cache
};

}  // namespace gpuvet
