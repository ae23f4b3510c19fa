#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/oclgrind.hpp"
#include "support/sensed.hpp"

namespace gpuvet::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// This size holds every burn to products of 128 by 128 or less.
Outcome run_burn(const std::string& checks, const std::string& faults = "", const std::string& time = "0.1") {
  return run_checks("--memory 4M --only " + checks + " --skip burn.search --set burn.*.time=" + time, faults);
}

TEST(Burn, AGoodDeviceWithoutMatrixUnitsPassesAndSkipsTheirCheck) {
  const Outcome outcome = run_burn("burn.* --set burn.reload.idle=0.1", "", "0.4");
  EXPECT_EQ(outcome.exit_code, 0);
  for (const CheckResult& check : outcome.device().checks) {
    if (check.name == "burn.matrix") continue;
    EXPECT_EQ(check.status, Status::pass) << check.name;
    EXPECT_GE(check.metrics.products.value(), 2) << check.name;
  }
  EXPECT_EQ(outcome.check("burn.matrix").status, Status::skip);
  EXPECT_EQ(outcome.check("burn.power").notes.size(), outcome.check("burn.fp32").notes.size() + 1);
  EXPECT_EQ(outcome.device().memory.tested_bytes, 4 * mib);
}

TEST(Burn, EveryLoadCatchesALowestBitThatIsWrongTheSameWayEachTime) {
  const Outcome outcome =
      run_burn("burn.* --skip burn.matrix --set burn.reload.idle=0", "wrong:kernel=multiply,offset=64,bit=0");
  for (const CheckResult& check : outcome.device().checks) {
    ASSERT_EQ(check.status, Status::fail) << check.name;
    EXPECT_EQ(check.faults.at(0).expected.bits ^ check.faults.at(0).actual.bits, 1) << check.name;
  }
}

TEST(Burn, ANanOrOneWrongProductAmongManyFails) {
  EXPECT_EQ(run_burn("burn.fp32", "wrong:kernel=multiply,offset=64,word=0x7fc00000").exit_code, 1);
  // The results' buffer is the only one that reaches this offset. The run ends when a product gets there,
  // however slow the device; a stuck bit that the poison has too stays hidden until then.
  const Outcome outcome = run_checks(
      "--only burn.fp32 --set burn.fp32.time=100 --stop-on-error",
      "stuck:offset=4M,bit=0,value=1;stuck:offset=4M,bit=30,value=1;stuck:offset=4M,bit=29,value=1");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.check("burn.fp32").faults.at(0).region_offset, 4 * mib);
  EXPECT_THAT(outcome.check("burn.fp32").faults.back().detail, HasSubstr("fp32"));
}

TEST(Burn, WhicheverProductIsWrongIsFoundThoseForSizingToo) {
  for (int nth = 1; nth <= 10; ++nth) {
    const std::string fault = "wrong:kernel=multiply,changed=1,bit=0,seed=1,nth=" + std::to_string(nth);
    EXPECT_EQ(run_burn("burn.fp32 --stop-on-error", fault, "30").exit_code, 1) << nth;
  }
}

// The fill that follows the first exact product's checksums is of the random left operand.
std::string random_operand(const std::string& words) {
  return "units:count=2;slow:kernel=burn_digest,nth=1,ns=1,mark=1;wrong:kernel=burn_fill,marked=1,nth=1,"
         "offset=4096," +
         words;
}

TEST(Burn, RandomOperandsThatAreWrongInAllProductsFailAndBlameNoUnit) {
  for (const char* words : {"words=2,bit=12", "words=256,bit=12"}) {
    const Outcome outcome = run_burn("burn.fp32", random_operand(words));
    EXPECT_EQ(outcome.codes(), Words{"wrong-data"}) << words;
    EXPECT_THAT(outcome.check("burn.fp32").metrics.errors.by_unit, testing::IsEmpty()) << words;
  }
}

TEST(Burn, ARoundedSumThatIsWrongOnlyOnceFails) {
  EXPECT_EQ(run_burn("burn.fp32", "wrong:kernel=burn_crossing,argument=5,changed=1,bit=3,nth=1").exit_code,
            1);
}

TEST(Burn, ADeviceWithoutFmaPasses) {
  const Outcome outcome = run_burn(
      "burn.fp32", "miscompile:from=#define BAND 16,to=#define BAND 16\n#pragma OPENCL FP_CONTRACT OFF");
  EXPECT_EQ(outcome.codes(), Words{});
  EXPECT_FALSE(outcome.check("burn.fp32").metrics.listed.contains("rounded_sums_checked"));
}

TEST(Burn, ADeviceWithoutFmaIsBlamedOnlyForTheSumThatWentWrong) {
  const Outcome outcome =
      run_burn("burn.fp32",
               "units:count=4;wrong:kernel=burn_crossing,argument=5,changed=1,bit=3,nth=2;"
               "miscompile:from=#define BAND 16,to=#define BAND 16\n#pragma OPENCL FP_CONTRACT OFF");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.check("burn.fp32").tally.words, 1);
  EXPECT_EQ(outcome.device().action, Action::retest);
}

TEST(Burn, AUnitThatSpoilsItsTilesIsNamed) {
  const Outcome outcome = run_burn(
      "burn.fp32",
      "units:count=3;miscompile:from=sums.at[j][i] = 0%3B,to=sums.at[j][i] = compute_unit() == 1%3B");
  EXPECT_EQ(outcome.codes(), Words{"compute-unit"});
  EXPECT_THAT(outcome.check("burn.fp32").metrics.errors.by_unit, testing::ElementsAre(testing::Key(1)));
}

TEST(Burn, AWideRangeFindsAFaultInABandOfValuesThatTheNarrowOneMisses) {
  const std::string small_sums =
      "miscompile:from=factor.x * value%3B,to=factor.x * (fabs(value) < 0x1p-30f || fabs(value) > 0x1p30f ? "
      "-value : value)%3B";
  const auto burn = [](const std::string& range, const std::string& faults) {
    return run_gpuvet("burn 0.1 --load fp32 --device all --memory 4M --seed 2 --range " + range,
                      with_faults(faults))
        .exit_code;
  };
  EXPECT_EQ(burn("wide", ""), 0);
  EXPECT_EQ(burn("narrow", small_sums), 0);
  EXPECT_EQ(burn("wide", small_sums), 1);
}

TEST(Burn, TheHotSearchPassesASoundDeviceAndFindsADefectOrAWrongProduct) {
  const std::string arguments =
      "--memory 4M --only burn.search --case cl.mul.lo.u32 --set burn.search.stretch=0.05 --set "
      "burn.search.rounds=2";
  const Outcome sound = run_checks(arguments);
  EXPECT_EQ(sound.codes(), Words{});
  EXPECT_GE(sound.check("burn.search").metrics.products.value(), 4);
  EXPECT_EQ(run_checks(arguments, "units:count=2;defect:form=cl.mul.lo.u32,unit=1,lane=3").codes(),
            Words{"compute-unit"});
  EXPECT_EQ(run_checks(arguments, "wrong:kernel=multiply,offset=64,bit=0").exit_code, 1);
}

TEST(Burn, TheRampNamesTheLoadAndTheClockAtWhichAProductWasWrong) {
  const auto ramp = [](const std::string& faults) {
    return run_gpuvet("--memory 4M --format json -q --only burn.ramp --set burn.ramp.time=0.4",
                      with_nvml("mhz=2940", faults));
  };
  const Outcome sound = ramp("");
  EXPECT_EQ(sound.codes(), Words{});
  EXPECT_EQ(sound.check("burn.ramp").metrics.listed.at("steps"), 40);
  const Outcome faulty = ramp(";wrong:kernel=multiply,changed=1,bit=0,seed=1,nth=40");
  EXPECT_EQ(faulty.exit_code, 1);
  const double load = faulty.device().tuning.errors.at(0).load_percent.value();
  for (const std::string& value : {fmt::format("{}%", load), std::string("2940 MHz")})
    EXPECT_THAT(faulty.device().findings.at(0).message, HasSubstr(value));
}

TEST(Burn, AProductThatIsDroppedIsALaunchThatDidNotRun) {
  EXPECT_EQ(run_burn("burn.int32", "idle:kernel=multiply,from=10", "1").codes(), Words{"launch-did-not-run"});
}

TEST(Burn, AComparisonThatSeesNothingFails) {
  EXPECT_THAT(
      run_burn("burn.fp32", "miscompile:from=at%2C actual%2C expected,to=at%2C actual%2C actual").codes(),
      Contains("planted-fault-missed"));
}

TEST(Burn, EvenAMomentOnAVerySlowDeviceVerifiesAResult) {
  const Outcome outcome = run_burn("burn.fp32", "slow:kernel=multiply,ns=1000000", "0.001");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_GE(outcome.check("burn.fp32").metrics.products.value(), 2);
}

TEST(Burn, TooLittleMemoryGetsOneClearLine) {
  const Outcome outcome = run_checks("--only burn.fp32 --memory 1M");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.check("burn.fp32").reason.value_or(""), HasSubstr("2 MiB"));
}

TEST(Burn, IsCleanUnderOclgrind) {
  expect_clean_under_oclgrind("--memory 2M --only burn.fp32 --set burn.fp32.time=0");
}

}  // namespace
}  // namespace gpuvet::test
