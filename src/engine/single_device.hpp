// One open device, for the checks that test a card by itself.
#pragma once

#include <deque>

#include "engine/engine.hpp"
#include "harness/check_context.hpp"

namespace gpuvet {

class SingleDevice : public DeviceSet {
 public:
  struct Options {
    cl::Context context;  // without one, it makes its own
    Seconds wait_limit;   // a wait that outlasts it ends its check as hung
    std::shared_ptr<const sensors::Monitor> sensors;
  };

  SingleDevice(const cl::Device& handle, const Plan& plan, const Emit& emit, const Options& options);

  // Throws unless a word can be sent and fetched. Its contents are for the checks to judge.
  void require_answer() const;

  void begin_pass(std::vector<StepContext::Assignment> steps) override;
  StepContext& context(std::size_t step) override { return contexts_.at(step); }
  void run(std::size_t step) override;
  void follow_up(std::size_t step) override;

  [[nodiscard]] opencl::Device& device() { return device_; }
  // For a device that is abandoned, so that its sensors' thread ends.
  void release_sensors() { device_context_.use_sensors(nullptr); }

 private:
  void prepare(std::size_t step);
  [[nodiscard]] bool keeps_region(std::size_t step) const;
  void call_watchers(std::size_t step);
  void start_side_work(std::size_t step);

  opencl::Device device_;
  DeviceContext device_context_;
  std::deque<CheckContext> contexts_;
};

}  // namespace gpuvet
