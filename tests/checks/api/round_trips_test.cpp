#include <gmock/gmock.h>

#include <set>

#include "checks/catalog.hpp"
#include "support/oclgrind.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

const std::string round_trips = "--only api.* --skip api.errors,api.shared";

TEST(ApiRoundTrips, AGoodDevicePassesEveryCase) {
  const Outcome outcome = run_checks(round_trips + " --set api.*.rounds=2");
  EXPECT_EQ(outcome.exit_code, 0);
  ASSERT_EQ(outcome.device().checks.size(), 7);
  for (const CheckResult& check : outcome.device().checks) {
    Words passed;
    for (const CaseResult& one : check.cases) {
      if (one.status == Status::pass) passed.push_back(one.name);
    }
    EXPECT_EQ(passed, check_named(check.name).cases());
    EXPECT_GT(check.metrics.verified_bytes.value(), 0);
  }
  EXPECT_EQ(outcome.check("api.flags").cases.size(), 4 * 5 * 4);
}

TEST(ApiRoundTrips, TheyMisuseNothingUnderOclgrind) {
  expect_clean_under_oclgrind(round_trips + " --skip api.flags --set api.sizes.bytes=64");
  expect_clean_under_oclgrind("--only api.flags --case *.plain.host_any,read_only.use.*,write_only.alloc.*");
}

TEST(ApiRoundTrips, OnlyThoseOnTheDeviceAloneAreInLevels) {
  for (const Check& check : all_checks()) {
    if (check.traits.subject != Subject::driver) continue;
    const bool on_request = check.name == "api.errors" || check.name == "api.shared";
    EXPECT_EQ(check.levels, on_request ? no_level : every_level) << check.name;
    const Words names = check.cases();
    EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size()) << check.name;
  }
}

struct Planted {
  const char* selection;
  const char* fault;
};

void PrintTo(const Planted& planted, std::ostream* out) { *out << planted.selection << " " << planted.fault; }

class ApiDetection : public testing::TestWithParam<Planted> {};

TEST_P(ApiDetection, EverySelectedCaseFindsTheWrongByte) {
  const Outcome outcome = run_checks(std::string("--only ") + GetParam().selection, GetParam().fault);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.codes(), Words{"wrong-data"});
  for (const CaseResult& one : outcome.device().checks.at(0).cases)
    EXPECT_EQ(one.status, Status::fail) << one.name;
}

INSTANTIATE_TEST_SUITE_P(
    , ApiDetection,
    testing::Values(Planted{"api.flags", "smudge:call=clEnqueueWriteBuffer"},
                    Planted{"api.flags --case *.host_any",
                            "wrong:kernel=api_relay,argument=2,offset=132,bit=3"},
                    Planted{"api.sizes", "smudge:call=clEnqueueReadBuffer"},
                    Planted{"api.sizes", "smudge:call=clEnqueueWriteBuffer,beyond=1"},
                    Planted{"api.rectangles", "smudge:call=*Rect"},
                    Planted{"api.copy", "smudge:call=clEnqueueCopyBuffer,beyond=1"},
                    Planted{"api.fill", "smudge:call=clEnqueueFillBuffer"},
                    Planted{"api.map --case read.*,write.*", "smudge:call=clEnqueueMapBuffer"},
                    Planted{"api.map --case invalidate.plain", "smudge:call=clEnqueueUnmapMemObject,nth=8"},
                    Planted{"api.sub_buffers --case copy", "smudge:call=clEnqueueCopyBuffer"},
                    Planted{"api.sub_buffers --case write", "smudge:call=clEnqueueWriteBuffer,from=3"}));

TEST(ApiRoundTrips, AReadThatOverrunsIsSeenInTheHostsGuardBytes) {
  // The first read is the worker's own, which has no guard.
  const Outcome outcome = run_checks("--only api.sizes", "smudge:call=clEnqueueReadBuffer,beyond=1,nth=2");
  const CheckResult& check = outcome.check("api.sizes");
  ASSERT_EQ(check.faults.size(), 1);
  EXPECT_EQ(check.faults[0].offset, 0);
  EXPECT_EQ(check.faults[0].expected.bits ^ check.faults[0].actual.bits, 1);
}

TEST(ApiRoundTrips, ALaunchThatDoesNothingIsNotWrongData) {
  EXPECT_EQ(run_checks("--only api.map", "idle:kernel=api_relay").codes(), Words{"launch-did-not-run"});
}

TEST(ApiRoundTrips, ACaseAloneHasTheSameDataAsAmongTheOthers) {
  const std::string fault = "smudge:call=clEnqueueFillBuffer";
  const Outcome among = run_checks("--only api.fill", fault);
  const Outcome alone = run_checks("--only api.* --case pattern.128", fault);
  ASSERT_EQ(alone.device().checks.size(), 1);
  ASSERT_EQ(alone.check("api.fill").cases.size(), 1);
  const Fault& last = alone.check("api.fill").faults.back();
  EXPECT_EQ(last.detail, among.check("api.fill").faults.back().detail);
  EXPECT_EQ(last.expected, among.check("api.fill").faults.back().expected);
}

TEST(ApiShared, GoodDevicesPass) {
  const Outcome outcome = run_checks("--only api.shared", "", 2);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.check("api.shared", 1).status, Status::pass);
}

TEST(ApiShared, AWrongByteFails) {
  EXPECT_THAT(run_checks("--only api.shared --case default.*", "smudge:call=clEnqueueWriteBuffer", 2).codes(),
              testing::Contains("wrong-data"));
}

TEST(ApiShared, ItSkipsWithoutAnotherDeviceThatOpensAndHasRoom) {
  std::set<std::string> reasons;
  for (const auto& [faults, devices] : {std::pair{"", 1},
                                        {"fail:call=clCreateContext,from=2,code=2", 2},
                                        {"fail:call=clEnqueueWriteBuffer,from=2,code=4", 2}}) {
    const CheckResult check = run_checks("--only api.shared", faults, devices).check("api.shared");
    EXPECT_EQ(check.status, Status::skip) << faults;
    reasons.insert(check.reason.value());
  }
  EXPECT_EQ(reasons.size(), 3);
}

}  // namespace
}  // namespace gpuvet::test
