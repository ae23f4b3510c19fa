#include "engine/planner.hpp"

#include <gmock/gmock.h>

#include <set>

#include "base/lists.hpp"
#include "checks/catalog.hpp"

namespace gpuvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> planned(Level level, const Choices& choices = {}) {
  std::vector<std::string> names;
  for (const Step& step : plan_steps(level, choices)) names.push_back(step.check);
  return names;
}

std::string complaint(const Choices& choices) {
  try {
    plan_steps(Level::quick, choices);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Planner, EachLevelRunsAllThatTheOneBelowDoes) {
  EXPECT_THAT(planned(Level::quick), testing::IsSubsetOf(planned(Level::standard)));
  EXPECT_THAT(planned(Level::standard), testing::IsSubsetOf(planned(Level::thorough)));
}

TEST(Planner, OnlyReachesOutsideTheLevelWhichStillSetsTheLength) {
  EXPECT_THAT(planned(Level::quick), testing::Not(Contains("memory.fade")));
  const Choices fade{.only = {"memory.fade"}};
  EXPECT_LT(plan_steps(Level::quick, fade).at(0).expected, plan_steps(Level::thorough, fade).at(0).expected);
}

TEST(Planner, ChecksRunOnceInTheCatalogsOrderAndSkipWins) {
  const Choices choices{.only = {"memory.fade", "memory.march", "memory.address.*", "*.march"},
                        .skip = {"*.address.*"}};
  EXPECT_THAT(planned(Level::quick, choices), ElementsAre("memory.march", "memory.fade"));
}

TEST(Planner, TheLastSettingCountsAndLengthensTheEstimate) {
  const Step step = plan_steps(Level::quick, {.only = {"memory.fade"},
                                              .settings = {"memory.fade.wait=1", "memory.fade.wait=1.5h"}})
                        .at(0);
  EXPECT_EQ(std::get<Seconds>(step.settings.at("wait")).count(), 5400);
  EXPECT_GE(step.expected.count(), 2 * 5400);
}

TEST(Planner, ASettingWithAGlobReachesOnlyTheChecksThatHaveItsKey) {
  const std::vector<Step> steps =
      plan_steps(Level::quick, {.only = {"memory.march", "memory.fade"}, .settings = {"memory.*.rounds=3"}});
  EXPECT_EQ(std::get<std::uint64_t>(steps.at(0).settings.at("rounds")), 3U);
  EXPECT_TRUE(steps.at(1).settings.empty());
}

TEST(Planner, AChoiceWithNoEffectIsRefusedWithItsCause) {
  EXPECT_THAT(complaint({.only = {"memroy.*"}}), HasSubstr("--only memroy.*"));
  EXPECT_THAT(complaint({.skip = {"march"}}), HasSubstr("--skip march"));
  EXPECT_THAT(complaint({.skip = {"*"}}), HasSubstr("--skip"));
  EXPECT_THAT(complaint({.cases = {"no-such-case"}}), HasSubstr("--case no-such-case"));
  EXPECT_THAT(complaint({.settings = {"rounds=1"}}), HasSubstr("CHECK.KEY=VALUE"));
  EXPECT_THAT(complaint({.settings = {"memory.fade.wait=1"}}), HasSubstr("--level"));
  EXPECT_THAT(complaint({.settings = {"memory.march.round=1"}}), HasSubstr("rounds"));
  EXPECT_THAT(complaint({.settings = {"memory.march.rounds=0"}}), HasSubstr("memory.march.rounds=0"));
}

TEST(Planner, ASkippedCaseReachesOnlyTheChecksThatHaveIt) {
  const std::vector<Step> steps =
      plan_steps(Level::quick, {.only = {"memory.march", "blas.sgemm.*"},
                                .skipped_cases = {"odd.*", "*.image/square.exact", "*.failed_event"}});
  const auto skipped_in = [&](const char* check) {
    return find_by(steps, &Step::check, check)->skipped_cases;
  };
  ASSERT_EQ(steps.size(), 3U);
  EXPECT_THAT(skipped_in("memory.march"), ElementsAre());
  EXPECT_THAT(skipped_in("blas.sgemm.buffer"), ElementsAre("odd.*"));
  EXPECT_THAT(skipped_in("blas.sgemm.image"), ElementsAre("odd.*", "square.exact"));
}

TEST(Planner, ACheckWhoseCasesAreSkippedStaysButOneWithNoneChosenIsDropped) {
  EXPECT_THAT(planned(Level::quick, {.only = {"api.fill", "api.map"}, .skipped_cases = {"pattern.*"}}),
              ElementsAre("api.fill", "api.map"));
  EXPECT_THAT(planned(Level::quick, {.only = {"blas.*"}, .cases = {"blas.dgemm.image/odd.exact"}}),
              ElementsAre("blas.dgemm.image"));
}

TEST(Planner, ACaseThatCannotBeChosenOrSkippedIsRefusedWithItsCause) {
  EXPECT_THAT(complaint({.skipped_cases = {"patern.1"}}), HasSubstr("--skip-case patern.1"));
  EXPECT_THAT(complaint({.skipped_cases = {"api.map/pattern.1"}}),
              HasSubstr("--skip-case api.map/pattern.1"));
  EXPECT_THAT(complaint({.cases = {"pattern.1"}, .skipped_cases = {"pattern.*"}}), HasSubstr("--skip-case"));
  EXPECT_THAT(complaint({.cases = {"square.exact"}, .benchmarks = true}), HasSubstr("--only"));
  EXPECT_THAT(complaint({.skipped_cases = {"square.exact"}, .benchmarks = true}), HasSubstr("--only"));
  for (const Step& step : plan_steps(Level::quick, {.benchmarks = true}))
    EXPECT_FALSE(check_named(step.check).cases) << step.check << " has cases, which bench refuses to choose";
}

TEST(Planner, TheQuickLevelHasOneMatrixRoutine) {
  EXPECT_THAT(planned(Level::quick), Contains(testing::StartsWith("blas.")).Times(1));
  EXPECT_THAT(planned(Level::standard), Contains(testing::MatchesRegex("blas..gemm\\..*")).Times(8));
}

TEST(Planner, BenchmarksStayOutOfPlainRunsAndOtherChecksOutOfBench) {
  const auto no_benchmark = testing::Not(Contains(testing::StartsWith("bench.")));
  EXPECT_THAT(planned(Level::thorough), no_benchmark);
  EXPECT_THAT(planned(Level::quick, {.only = {"memory.*", "blas.*"}}), no_benchmark);
  EXPECT_THAT(planned(Level::quick, {.only = {"*sgemm*"}, .benchmarks = true}), ElementsAre("bench.sgemm"));
}

TEST(Catalog, NamesAreUniqueAndEveryDefaultIsOneThatSetAccepts) {
  std::set<std::string> names;
  for (const Check& check : all_checks()) {
    EXPECT_TRUE(names.insert(check.name).second) << check.name;
    for (const Parameter& parameter : check.parameters) {
      if (!parameter.defaults) continue;
      for (const Value& value : *parameter.defaults) {
        EXPECT_TRUE(parameter.parse(format_value(value)) == value) << check.name << "." << parameter.name;
      }
    }
  }
}

}  // namespace
}  // namespace gpuvet
