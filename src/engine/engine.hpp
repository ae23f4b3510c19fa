// Runs a plan's checks on a set of one or more devices, in this process.
#pragma once

#include "harness/step_context.hpp"
#include "model/job.hpp"

namespace gpuvet {

// The devices that a plan runs on, and what they give its checks.
class DeviceSet {
 public:
  DeviceSet() = default;
  DeviceSet(const DeviceSet&) = delete;
  DeviceSet& operator=(const DeviceSet&) = delete;
  virtual ~DeviceSet() = default;

  // Makes a context for each step of a pass.
  virtual void begin_pass(std::vector<StepContext::Assignment> steps) = 0;
  virtual StepContext& context(std::size_t step) = 0;
  // Throws what the step's check throws.
  virtual void run(std::size_t step) = 0;
  // Follows up what the step found, once its end has been reported.
  virtual void follow_up(std::size_t /*step*/) {}
  // Whether another pass could test anything.
  [[nodiscard]] virtual bool has_work() const { return true; }
};

enum class Ending {
  finished,     // nothing more is to run: the plan is done or stopped, or the device is hung
  after_error,  // the driver reported an error, so go on after that check with a fresh context
};

Ending run_plan(DeviceSet& devices, const PlanRun& run, const Emit& emit,
                const std::function<bool()>& should_stop);

// Turns the exception in flight into the check's end. Returns the run's ending, if it cannot go on.
std::optional<Ending> explain_exception(StepContext& context);

}  // namespace gpuvet
