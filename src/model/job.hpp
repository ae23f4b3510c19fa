// What the supervisor hands a worker, and how that worker ends.
#pragma once

#include "model/device_info.hpp"
#include "model/finding.hpp"
#include "model/plan.hpp"

namespace gpuvet {

// A plan, and where in it a worker begins.
struct PlanRun {
  Plan plan;
  Position start;
  Seconds began{0};  // when the run did, by monotonic_now(); --duration counts from there
};

// A worker loads one driver at most: the one that its job, or its device, names.
namespace job {

// Of all drivers, in the order in which the loader gives them to other programs.
struct NamePlatforms {};

struct ListDevices {
  std::string library;
};

// NVML's, without OpenCL.
struct ListCards {};

// To learn why NVIDIA's OpenCL, which gives no reason, does not offer a card.
struct StartCuda {};

// Once, without loading the driver.
struct ReadRecords {
  DeviceInfo device;
};

// The same, until it is stopped.
struct FollowRecords {
  DeviceInfo device;
  Seconds interval{0};
};

struct TestDevice {
  DeviceInfo device;
  PlanRun run;
};

// Beside another program, in this share of the card's time.
struct TestInBursts {
  DeviceInfo device;
  PlanRun run;
  double share = 0;
};

// It loads the driver, and then waits to be told which of the devices take part.
struct TestLinks {
  std::vector<DeviceInfo> devices;
  PlanRun run;
};

// Into the program cache.
struct BuildPrograms {
  DeviceInfo device;
  Plan plan;
  bool backwards = false;
};

}  // namespace job

struct Job {
  using Work = std::variant<job::NamePlatforms, job::ListDevices, job::ListCards, job::StartCuda,
                            job::ReadRecords, job::FollowRecords, job::TestDevice, job::TestInBursts,
                            job::TestLinks, job::BuildPrograms>;

  Work work;
  Seconds hang_timeout{15};
};

struct WorkerEnd {
  enum class Kind {
    finished,  // it said that it was done
    restart,   // it asked for a fresh start, after a driver's error
    died,
    hung,     // silent while it waited for the device
    stalled,  // silent while it compiled or worked on the host
    stopped,  // it said that it was done, after a request to stop
    killed,   // it did not answer that request in time
  };

  Kind kind = Kind::died;
  std::string reason;
  std::optional<Finding> why_stopped;  // to be reported if the stop leaves work undone
  std::optional<int> left_behind;      // the number of a process that did not die when it was killed
  std::optional<DriverFailure> driver_failure;
};

}  // namespace gpuvet
