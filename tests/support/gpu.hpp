// A real GPU in the test's own process, for the tests of tests/gpu/.
#pragma once

#include <gtest/gtest.h>

#include "device/opencl/discovery.hpp"
#include "os/opencl_drivers.hpp"
#include "support/running_check.hpp"

namespace gpuvet::test {

// A process can load one driver, and the GPU vendors' come first.
inline std::optional<cl::Device> first_gpu() {
  const std::vector<os::Driver> drivers = os::find_drivers();
  if (drivers.empty()) return std::nullopt;
  const os::SoleDriver sole(drivers.front().library);
  for (const opencl::Discovered& found : opencl::list_devices(opencl::list_platforms())) {
    if (found.info.kind == DeviceKind::gpu) return found.device;
  }
  return std::nullopt;
}

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    static const std::optional<cl::Device> gpu = first_gpu();
    if (!gpu) GTEST_SKIP() << "there is no GPU";
    device_.emplace(*gpu, opencl::ProgramCache::for_user());
  }

  opencl::Device& device() { return *device_; }

  CheckContext& context_for(const std::string& check, const Settings& settings = {},
                            Level level = Level::quick) {
    return running_.emplace(*device_, check, settings, level).context;
  }
  // Those reported since the last call.
  std::vector<Fault> new_faults() { return std::exchange(running_->faults, {}); }

 private:
  std::optional<opencl::Device> device_;
  std::optional<RunningCheck> running_;
};

}  // namespace gpuvet::test
