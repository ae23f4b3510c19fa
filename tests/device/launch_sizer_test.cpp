#include "device/opencl/launch_sizer.hpp"

#include <gmock/gmock.h>

namespace gpuvet::opencl {
namespace {

TEST(Pacing, LaunchesSettleAtTheAimOnADeviceOfAnySpeed) {
  for (const double work_per_second : {1e4, 1e8, 3e12}) {
    LaunchSizer sizer(mib);
    const auto time_of = [&](std::uint64_t work) {
      return Seconds(static_cast<double>(work) / work_per_second);
    };
    for (int batch = 0; batch < 6; ++batch) {
      sizer.record(sizer.batch_work(), time_of(sizer.batch_work()));
      EXPECT_LE(time_of(sizer.launch_work()) / launch_aim, 1.01);
    }
    EXPECT_GE(time_of(sizer.launch_work()) / launch_aim, 0.99) << work_per_second;
  }
}

TEST(Pacing, AClockThatReadsZeroCannotMakeALaunchHuge) {
  LaunchSizer sizer(1000);
  sizer.record(1000, Seconds(0));
  EXPECT_EQ(sizer.launch_work(), 64'000U);
}

TEST(Pacing, OnlyABatchThatOverranSlowsThePace) {
  LaunchSizer sizer(1000);
  sizer.record(1, launch_aim / 2);
  EXPECT_EQ(sizer.launch_work(), 1000U);
  sizer.record(1, Seconds(10));
  EXPECT_EQ(sizer.launch_work(), 1U);
}

}  // namespace
}  // namespace gpuvet::opencl
