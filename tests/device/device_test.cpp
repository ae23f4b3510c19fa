#include "support/device.hpp"

#include <gmock/gmock.h>

namespace gpuvet::test {
namespace {

TEST(Waits, AnEventThatNeverCompletesIsAHang) {
  opencl::Device device = open_test_device();
  device.supervise(Seconds(0.05), [](Activity) {});
  cl::UserEvent never(device.context());
  EXPECT_THROW(device.wait(never), opencl::DeviceHung);
  never.setStatus(CL_COMPLETE);
}

TEST(Waits, AFailedCommandIsAnErrorAndNotAHang) {
  const opencl::Device device = open_test_device();
  cl::UserEvent failed(device.context());
  failed.setStatus(CL_OUT_OF_RESOURCES);
  EXPECT_THROW(device.wait(failed), cl::Error);
}

}  // namespace
}  // namespace gpuvet::test
