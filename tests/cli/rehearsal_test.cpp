// gpuvet burn, the floors and --inject.
#include <gmock/gmock.h>

#include <bit>

#include "output/formats.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(BurnCommand, RunsTheNamedLoadForItsTimeAndJudgesAFloor) {
  const Outcome outcome =
      run_gpuvet("burn 1.5 --load fp32 --device cpu --memory 8M --format json --min-flops 0.001M");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
  EXPECT_EQ(outcome.device().checks.size(), 1U);
  EXPECT_EQ(outcome.check("burn.power").parameters.at("time"), Value(Seconds(1.5)));
  EXPECT_EQ(outcome.check("burn.power").parameters.at("load"), Value("fp32"));
}

TEST(FloorOptions, AMissedFloorFailsAndAnUnmeasuredOneIsInconclusive) {
  const Outcome slow = run_checks("--only memory.address.own --min-bandwidth 900PB/s");
  EXPECT_EQ(slow.exit_code, 1);
  EXPECT_THAT(slow.codes(), ElementsAre("below-floor"));
  const Outcome unmeasured = run_checks("--only memory.address.own --min-flops 1G");
  EXPECT_EQ(unmeasured.exit_code, 3);
  EXPECT_THAT(unmeasured.codes(), ElementsAre("floor-not-measured"));
}

TEST(Inject, OneFlippedBitIsFoundByTheFirstCheckWhicheverThatIs) {
  for (const std::string selection :
       {"--only memory.address.bits,memory.march", "--only memory.copy", "--only memory.scatter",
        "--only memory.retention", "burn 200ms --load fp32"}) {
    const Outcome outcome = run_checks("--inject bit-flip " + selection);
    EXPECT_EQ(outcome.exit_code, 1) << selection;
    EXPECT_EQ(outcome.report.plan.injection, Injection::bit_flip);
    const Fault& fault = outcome.device().checks.at(0).faults.at(0);
    EXPECT_TRUE(std::has_single_bit(fault.expected.bits ^ fault.actual.bits)) << selection;
    EXPECT_TRUE(outcome.device().injected);
  }
}

TEST(Inject, TheCardIsNotBlamed) {
  const Outcome outcome = run_checks("--inject bit-flip --only memory.march");
  const Finding& finding = outcome.device().findings.at(0);
  EXPECT_EQ(finding.action, Action::none);
  EXPECT_EQ(finding.command, std::nullopt);
  const std::string text = output::render_text(outcome.report, {});
  EXPECT_THAT(text, HasSubstr(": FAIL (rehearsal)\n"));
  EXPECT_THAT(text, HasSubstr("\nFAIL: (rehearsal) "));
}

TEST(Inject, AHangIsLeftToTheWatchdog) {
  const Outcome outcome = run_checks("--inject hang --hang-timeout 1 --only memory.march");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.codes(), ElementsAre("hang"));
  EXPECT_THAT(outcome.device().findings.at(0).message, HasSubstr("--inject hang"));
}

TEST(Inject, ARehearsalThatMeetsNoCheckDoesNotPass) {
  const Outcome outcome = run_checks("--inject bit-flip --only burn.matrix,blas.igemm");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.codes(), ElementsAre("injection-missed"));
}

}  // namespace
}  // namespace gpuvet::test
