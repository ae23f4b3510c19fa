// Defects that need a circumstance, and faults in the work that keeps the search company.
#include <gmock/gmock.h>

#include "support/miscompile.hpp"
#include "support/program.hpp"

namespace gpuvet::test {
namespace {

using testing::ElementsAre;
using Needs = std::vector<Circumstance>;

Outcome add_with(const std::string& faults, const std::string& more = "") {
  return run_checks("--only logic.instructions --case cl.add.u32 " + more,
                    "units:count=4,quarter=3;" + faults);
}

FaultyForm fault_found(const std::string& condition) {
  const Outcome outcome = add_with("defect:form=cl.add.u32,unit=2,lane=5" + condition);
  EXPECT_THAT(outcome.codes(), ElementsAre("compute-unit")) << condition << outcome.out;
  FaultyForm form = outcome.check("logic.instructions").forms.value().faulty.at(0);
  EXPECT_EQ(form.example.value().where, (Lane{.unit = 2, .lane = 5, .quarter = 3})) << condition;
  return form;
}

TEST(Circumstances, ASoundDevicePassesInAllOfThem) {
  EXPECT_EQ(add_with("", "--set logic.instructions.rounds=6").exit_code, 0);
}

TEST(Circumstances, TheFindingSaysWhatADefectNeedsAndNoMore) {
  using enum Circumstance;
  for (const auto& [condition, needs] :
       std::vector<std::pair<std::string, Needs>>{{"", {}},
                                                  {",needs=1", {divergence}},
                                                  {",needs=2", {products}},
                                                  {",needs=4", {memory_traffic}},
                                                  {",needs=6", {products, memory_traffic}}}) {
    const FaultyForm form = fault_found(condition);
    EXPECT_EQ(form.needs, needs) << condition;
    EXPECT_FALSE(form.warp_slot) << condition;
    EXPECT_EQ(form.rate, 1) << condition;
  }
}

TEST(Circumstances, NoneIsNamedWhereEitherOfTwoIsEnough) {
  EXPECT_EQ(fault_found(",needs=1;defect:form=cl.add.u32,unit=2,lane=5,needs=2").needs, Needs{});
}

TEST(Circumstances, AWarpSlotIsNamed) {
  const FaultyForm form = fault_found(",slot=7");
  EXPECT_EQ(form.warp_slot, 7);
  EXPECT_EQ(form.needs, Needs{});
}

// It comes only late in a long launch, so no replay shows it.
TEST(Circumstances, ARareFaultShowsWhatItNeedsByTheRoundsInWhichItComes) {
  const auto needs_after = [](const std::string& condition, int rounds) {
    const Outcome outcome = add_with(
        "defect:form=cl.add.u32,unit=2,lane=5,transient=1" + condition,
        fmt::format("--set logic.instructions.results=2048 --set logic.instructions.rounds={}", rounds));
    return outcome.check("logic.instructions").forms.value().faulty.at(0).needs;
  };
  EXPECT_EQ(needs_after(",needs=2", 96), (Needs{Circumstance::products, Circumstance::memory_traffic}));
  EXPECT_EQ(needs_after(",needs=2", 2), Needs{});
  EXPECT_EQ(needs_after("", 96), Needs{});
}

TEST(Circumstances, OneWrongBitInTheCompanysWorkNamesItsUnit) {
  const std::string there = "(compute_unit() == 2 && get_local_id(0) == 5";
  for (const std::string& fault :
       {miscompile("const uint4 bits = as_uint4(sums);",
                   "uint4 bits = as_uint4(sums); bits.y ^= " + there + ");"),
        miscompile("wrong |= digest ^ first", "wrong |= digest ^ first ^ " + there + " && round == 1)"),
        miscompile("wrong_bits(c, key,", "wrong_bits(c ^ (uint)" + there + "), key,")}) {
    const Outcome outcome = add_with(fault);
    EXPECT_EQ(outcome.exit_code, 1) << fault;
    EXPECT_THAT(outcome.check("logic.instructions").metrics.errors.by_unit, ElementsAre(testing::Key(2)))
        << fault;
  }
}

TEST(Circumstances, BadMemoryThatTheCompanyReadsIsNoUnitsFault) {
  const Outcome outcome =
      add_with(miscompile("= random_vector(key, get_global_id(0))",
                          "= random_vector(key, get_global_id(0)) ^ (uint)(get_global_id(0) % 512 == 9)"));
  EXPECT_THAT(outcome.codes(), ElementsAre("wrong-data"));
  EXPECT_THAT(outcome.check("logic.instructions").metrics.errors.by_unit, testing::IsEmpty());
}

}  // namespace
}  // namespace gpuvet::test
