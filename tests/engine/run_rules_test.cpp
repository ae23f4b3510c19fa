#include "engine/run_rules.hpp"

#include <gmock/gmock.h>

namespace gpuvet {
namespace {

TEST(DriverReset, IsNamedOnlyForACardOfThatMakerWhoseTestBrokeOff) {
  DeviceReport card{.info = {.vendor = "NVIDIA Corporation"},
                    .checks = {{.name = "burn.ramp", .status = Status::error}}};
  const Finding reset = reset_of(card, {"amdkmdag", "nvlddmkm"}).value_or(Finding{});
  EXPECT_EQ(reset.code, "driver-reset");
  EXPECT_THAT(reset.message, testing::AllOf(testing::HasSubstr("burn.ramp"), testing::HasSubstr("nvlddmkm")));
  EXPECT_FALSE(reset_of(card, {"amdkmdag"}));
  EXPECT_FALSE(reset_of(card, {}));
  card.checks.front().status = Status::pass;
  EXPECT_FALSE(reset_of(card, {"nvlddmkm"}));
}

}  // namespace
}  // namespace gpuvet
