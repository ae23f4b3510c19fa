#include "device/opencl/pacer.hpp"

#include <gtest/gtest.h>

namespace gpuvet::opencl {
namespace {

TEST(Pacer, RestsSoThatTheWaitsAreTheShareOfAllTime) {
  Pacer pacer;
  pacer.limit_to(0.01);
  pacer.charge(Seconds(0.001));
  pacer.charge(Seconds(0.002));
  EXPECT_NEAR(pacer.take_rest().count(), 0.297, 1e-9);
  EXPECT_EQ(pacer.take_rest(), Seconds(0));
  EXPECT_LT(pacer.launch_time(), launch_aim);
}

TEST(Pacer, DoesNotRestAfterAWrongResult) {
  Pacer pacer;
  pacer.limit_to(0.01);
  pacer.charge(Seconds(1));
  pacer.hurry();
  pacer.charge(Seconds(1));
  EXPECT_EQ(pacer.take_rest(), Seconds(0));
}

}  // namespace
}  // namespace gpuvet::opencl
