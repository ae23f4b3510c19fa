#include "opencl/pace.hpp"

#include <gmock/gmock.h>

namespace gpuvet::opencl {
namespace {

TEST(Pacing, LaunchesSettleAtTheAimOnADeviceOfAnySpeed) {
  for (const double work_per_second : {1e4, 1e8, 3e12}) {
    Pace pace(mib);
    const auto time_of = [&](std::uint64_t work) {
      return Seconds(static_cast<double>(work) / work_per_second);
    };
    for (int batch = 0; batch < 6; ++batch) {
      pace.record(pace.batch_work(), time_of(pace.batch_work()));
      EXPECT_LE(time_of(pace.launch_work()) / launch_aim, 1.01);
    }
    EXPECT_GE(time_of(pace.launch_work()) / launch_aim, 0.99) << work_per_second;
  }
}

TEST(Pacing, AClockThatReadsZeroCannotMakeALaunchHuge) {
  Pace pace(1000);
  pace.record(1000, Seconds(0));
  EXPECT_EQ(pace.launch_work(), 64'000U);
}

TEST(Pacing, OnlyABatchThatOverranSlowsThePace) {
  Pace pace(1000);
  pace.record(1, launch_aim / 2);
  EXPECT_EQ(pace.launch_work(), 1000U);
  pace.record(1, Seconds(10));
  EXPECT_EQ(pace.launch_work(), 1U);
}

}  // namespace
}  // namespace gpuvet::opencl
