// Builds the programs of later checks on other threads, while the memory checks keep the device busy.
#pragma once

#include <atomic>
#include <thread>

#include "model/plan.hpp"
#include "device/opencl/device.hpp"

namespace gpuvet {

// Those that its checks list, each once, in the order of their use.
std::vector<opencl::Source> programs_of(const Plan& plan, const opencl::Device& device);

std::size_t cores_for_builds(const opencl::Device& device);

class Prebuilder {
 public:
  Prebuilder(const opencl::Device& device, const Plan& plan);
  Prebuilder(const Prebuilder&) = delete;
  Prebuilder& operator=(const Prebuilder&) = delete;
  // Waits only for the builds that have begun.
  ~Prebuilder() { next_ = sources_.size(); }

 private:
  std::vector<opencl::Source> sources_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace gpuvet
