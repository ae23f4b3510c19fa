// Forms whose code no card has run. Each here is a copy with a flaw, which strikes one team or any.
#include <gtest/gtest.h>

#include "checks/logic/search.hpp"
#include "support/device.hpp"
#include "support/running_check.hpp"

namespace gpuvet::search {
namespace {

struct UnprovenForm : testing::Test {
  // Gives the result's last bit to work-items for which `is_wrong` holds.
  event::CheckFinished try_it(const std::string& is_wrong, Level level = Level::standard) {
    const std::vector<Form> forms = parse_forms("cl.mov.b32 b32 b32 unproven 1 exact a ^ (" + is_wrong +
                                                ")\n"
                                                "cl.not.b32 b32 b32 - 1 exact ~a");
    test::RunningCheck check(device, "logic.instructions",
                             {{"rounds", std::uint64_t{1}}, {"results", std::uint64_t{64}}}, level);
    Search(check.context, Forms{&forms.front(), &forms.back()}).run_rounds();
    return check.context.outcome();
  }

  opencl::Device device = test::open_test_device();
};

TEST_F(UnprovenForm, RunsOnASoundDeviceFromTheStandardLevelOn) {
  const event::CheckFinished end = try_it("0");
  EXPECT_EQ(std::pair(end.status, end.metrics.forms.value()), std::pair(Status::pass, 2.0));
  EXPECT_EQ(try_it("0", Level::quick).metrics.forms.value(), 1);
}

TEST_F(UnprovenForm, FailsADeviceOfWhichOneUnitKeepsDisagreeing) {
  const event::CheckFinished end = try_it("group.team == 2 && item == 5");
  EXPECT_EQ(end.status, Status::fail);
  EXPECT_EQ(end.forms.value().faulty.at(0).name, "cl.mov.b32");
}

TEST(UnprovenDissent, BlamesNoUnitOnceTheStrikesAreScattered) {
  const auto blames = [](const std::vector<std::uint32_t>& units) {
    UnprovenDissent dissent;
    for (const std::uint32_t unit : units) dissent.add({unit});
    return dissent.blames_a_unit();
  };
  EXPECT_TRUE(blames({7, 7, 3, 7, 7, 7}));
  EXPECT_FALSE(blames({7, 7, 3, 7, 7}));
  EXPECT_FALSE(blames({7, 7, 3, 7, 9, 7, 7}));
}

TEST_F(UnprovenForm, IsNotExercisedWhereAnyUnitDisagreesOrAllAreWrong) {
  for (const char* is_wrong : {"item == group.team", "1"}) {
    const event::CheckFinished end = try_it(is_wrong);
    EXPECT_EQ(std::pair(end.status, end.metrics.forms.value()), std::pair(Status::pass, 1.0)) << is_wrong;
  }
}

}  // namespace
}  // namespace gpuvet::search
