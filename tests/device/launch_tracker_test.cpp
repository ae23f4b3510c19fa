#include "device/opencl/launch_tracker.hpp"

#include <gmock/gmock.h>

#include "support/device.hpp"

namespace gpuvet::test {
namespace {

constexpr const char* counting_kernel = R"(
__kernel void count(const uint idle_group, RECEIPT) {
  if (get_group_id(0) == idle_group) return;
  atomic_inc(RECEIPT_WORDS);
  SIGN_RECEIPT();
})";

struct Receipts : testing::Test {
  opencl::Device device = open_test_device();
  opencl::LaunchTracker tracker{device};
  cl::Kernel kernel{device.build({"count", opencl::LaunchTracker::with_receipts(counting_kernel), ""}),
                    "count"};

  opencl::LaunchTracker::Receipt launch(cl_uint idle_group = UINT32_MAX) {
    kernel.setArg(0, idle_group);
    return tracker.launch(kernel, 16, 4, 1);
  }
};

TEST_F(Receipts, WholeLaunchesSettleWithResultsThatStartFromZero) {
  for (int round = 0; round < 2; ++round) {
    const opencl::LaunchTracker::Receipt receipt = launch();
    tracker.confirm();
    EXPECT_EQ(tracker.results(receipt)[0], 64U);
  }
}

TEST_F(Receipts, AnyOneMissingGroupIsCaughtAmongGoodLaunches) {
  for (cl_uint group = 0; group < 16; ++group) {
    launch();
    launch(group);
    launch();
    EXPECT_THROW(tracker.confirm(), opencl::DidNotRun) << group;
  }
}

TEST_F(Receipts, AnEarlierLaunchDoesNotVouchForOneThatNeverRan) {
  launch();
  tracker.confirm();
  tracker.issue(kernel, 16, 1);
  EXPECT_THROW(tracker.confirm(), opencl::DidNotRun);
}

TEST_F(Receipts, AnAbandonedLaunchDoesNotSpoilTheNext) {
  launch(3);
  tracker.abandon();
  launch();
  EXPECT_NO_THROW(tracker.confirm());
}

}  // namespace
}  // namespace gpuvet::test
