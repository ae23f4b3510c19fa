// The search on PoCL, to which the fault layer gives numbered units and defects in single lanes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/seed.hpp"
#include "search/forms/form.hpp"
#include "support/miscompile.hpp"
#include "support/oclgrind.hpp"
#include "support/reproducer.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;

constexpr const char* check = "logic.instructions";

Outcome try_forms(const std::string& forms, const std::string& faults, const std::string& more = "") {
  return run_checks(fmt::format("--only {} --case {} {}", check, forms, more), faults);
}

const std::vector<FaultyForm>& faulty_forms(const Outcome& outcome) {
  return outcome.check(check).forms.value().faulty;
}

TEST(Search, ASoundDevicePassesAndTheReportListsEveryForm) {
  const Outcome outcome = run_checks("--only logic.instructions,logic.matrix_units --set logic.*.rounds=5");
  EXPECT_EQ(outcome.codes(), Words{});
  std::size_t listed = 0;
  for (const FormGroup& group : outcome.check(check).forms.value().groups) {
    EXPECT_NE(group.left_out.has_value(), group.results_per_lane > 0) << group.names.front();
    listed += group.names.size();
  }
  EXPECT_EQ(listed, std::ranges::count(search::general_forms(), false, &search::Form::is_builtin));
  EXPECT_EQ(outcome.check("logic.matrix_units").status, Status::skip);
}

TEST(Search, ASkippedFormIsListedAndItsDefectIsNotMet) {
  const auto with_defect_in = [](const std::string& form) {
    return try_forms("cl.add.u32,cl.sub.u32", "defect:form=" + form, "--skip-case cl.sub.u32");
  };
  const Outcome spared = with_defect_in("cl.sub.u32");
  EXPECT_EQ(spared.exit_code, 0);
  const FormGroup* skipped =
      find_by(spared.check(check).forms->groups, &FormGroup::names, Words{"cl.sub.u32"});
  ASSERT_NE(skipped, nullptr);
  EXPECT_TRUE(skipped->left_out);

  const Outcome failed = with_defect_in("cl.add.u32");
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(failed.device().findings.at(0).command.value_or(""),
              HasSubstr("--skip-case logic.instructions/cl.sub.u32"));
}

TEST(Search, DefectsDrawnAtRandomAreFoundAndNamed) {
  std::vector<const search::Form*> forms;
  for (const search::Form* form : search::general_forms()) {
    if (form->is_portable() && form->needs == search::Requirements{}) forms.push_back(form);
  }
  Rng rng(13);
  std::map<std::string, Lane> planted;
  std::string faults = "units:count=4";
  for (std::uint32_t lane = 0; planted.size() < 8; lane += 1 + rng.below(7)) {
    const search::Form& form = *forms[rng.below(forms.size())];
    const auto unit = static_cast<std::uint32_t>(rng.below(4));
    if (!planted.emplace(form.name, Lane{unit, lane}).second) continue;
    faults +=
        fmt::format(";defect:form={},unit={},lane={},bit={}{}", form.name, unit, lane,
                    rng.below(std::min(form.result.total_bits(), 32)), rng.below(2) == 0 ? ",one_in=16" : "");
  }
  const Outcome outcome =
      run_checks("--only logic.instructions --set logic.instructions.results=4096", faults);
  EXPECT_EQ(outcome.codes(), Words{"compute-unit"});
  std::map<std::string, Lane> named;
  for (const FaultyForm& form : faulty_forms(outcome)) named[form.name] = form.example.value().where;
  EXPECT_EQ(named, planted);
}

TEST(Search, TheVerdictNamesUnitLaneFormBandAndAnExample) {
  const Outcome outcome =
      try_forms("cl.fma.*", "units:count=4;defect:form=cl.fma.rn.f32,unit=2,lane=11,bit=3,exponent=79",
                "--set logic.instructions.results=16384");
  EXPECT_EQ(outcome.codes(), Words{"compute-unit"});
  const FaultyForm& form = faulty_forms(outcome).at(0);
  EXPECT_EQ(form.name, "cl.fma.rn.f32");
  EXPECT_EQ(std::tuple(form.band.value().of, form.band->from, form.band->to),
            std::tuple("results", -48, -40));
  EXPECT_LT(form.rate.value(), 0.5);
  const WrongResult& example = form.example.value();
  EXPECT_EQ(example.where, (Lane{2, 11}));
  EXPECT_EQ(std::tuple(example.wrong_replays, example.replays, example.right_units), std::tuple(200, 200, 3));
  for (const std::string& value : {form.name, example.actual, example.expected, example.operands[2]})
    EXPECT_THAT(outcome.device().findings.at(0).message, HasSubstr(value));
  const auto number = [](const std::string& text) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(std::stoul(text, nullptr, 16)));
  };
  EXPECT_EQ(std::fma(number(example.operands[0]), number(example.operands[1]), number(example.operands[2])),
            number(example.expected));
  EXPECT_EQ(std::stoul(example.actual, nullptr, 16) ^ std::stoul(example.expected, nullptr, 16), 8);
}

TEST(Search, ManyOperandsWithOneWrongResultMakeNoBand) {
  const std::string marker = "// r0 holds cl.cvt.rni.f32.f32\n";
  const Outcome outcome = try_forms(
      "cl.cvt.rni.f32.f32", miscompile(marker, marker + "if (item == 5 && r0 == 0x3f800000) r0 ^= 64;\n"),
      "--set logic.instructions.results=4096");
  EXPECT_TRUE(faulty_forms(outcome).at(0).example);
  EXPECT_FALSE(faulty_forms(outcome).at(0).band);
}

TEST(Search, AWrongTopBitInEveryResultDoesNotCancel) {
  EXPECT_EQ(try_forms("cl.add.u32", "defect:form=cl.add.u32,lane=5,bit=31").exit_code, 1);
}

TEST(Search, ALaneThatSpoilsEveryDigestHidesNoOtherLanesDefect) {
  const Outcome outcome =
      run_checks("--only logic.instructions --case cl.add.u32,cl.sub.u32,cl.mul.lo.u32",
                 "units:count=4;defect:form=cl.sub.u32,unit=1,lane=9,one_in=64;" +
                     miscompile("0x2c9277b5u + word;",
                                "0x2c9277b5u + word + (compute_unit() == 2 && get_local_id(0) == 5);"));
  const std::vector<FaultyForm>& faulty = outcome.check("logic.instructions").forms.value().faulty;
  ASSERT_EQ(faulty.size(), 2);
  const FaultyForm* other = find_by(faulty, &FaultyForm::name, "cl.sub.u32");
  ASSERT_NE(other, nullptr);
  EXPECT_EQ(other->lanes.at(0).where, (Lane{.unit = 1, .lane = 9}));
}

TEST(Search, ItWorksOnOneUnitAndWhereUnitsHaveNoNames) {
  for (const char* threads : {"1", "2"}) {
    Environment environment = with_faults("defect:form=cl.rem.u32,lane=7,bit=0,one_in=8");
    environment["POCL_MAX_PTHREAD_COUNT"] = threads;
    const Outcome outcome =
        run_gpuvet("--device all --format json --only logic.instructions --case cl.rem.*", environment);
    EXPECT_EQ(outcome.codes(), Words{"compute-unit"});
    EXPECT_EQ(faulty_forms(outcome).at(0).name, "cl.rem.u32");
    EXPECT_EQ(faulty_forms(outcome).at(0).example.value().where, (Lane{std::nullopt, 7}));
  }
}

TEST(Search, AFaultThatDoesNotComeAgainStillFails) {
  const Outcome outcome =
      try_forms("cl.xor.b32", "units:count=4;defect:form=cl.xor.b32,unit=1,lane=2,transient=1",
                "--set logic.instructions.results=4096");
  EXPECT_EQ(outcome.exit_code, 1);
  const FaultyForm& form = faulty_forms(outcome).at(0);
  EXPECT_EQ(form.name, "cl.xor.b32");
  EXPECT_EQ(form.lanes.at(0).where, (Lane{1, 2}));
  EXPECT_FALSE(form.example);
}

TEST(Search, TheSameWrongAnswerOnAllUnitsBlamesTheCompiler) {
  const Outcome outcome = try_forms("cl.sqrt.*,cl.add.u32", "units:count=4;defect:form=cl.add.u32,bit=1");
  EXPECT_EQ(outcome.codes(), Words{"compiler-suspect"});
  EXPECT_EQ(outcome.device().action, Action::change_driver);
}

TEST(Search, AnInexactFormIsHeldToItsBound) {
  EXPECT_EQ(try_forms("cl.sqrt.f32", "defect:form=cl.sqrt.f32,bit=0,exponent=100").exit_code, 0);
  EXPECT_EQ(try_forms("cl.sqrt.f32", "defect:form=cl.sqrt.f32,bit=4").exit_code, 1);
}

TEST(Search, ANativeFunctionMustBeNearForModerateOperands) {
  EXPECT_EQ(try_forms("cl.cos.approx.f32", "defect:form=cl.cos.approx.f32,bit=12").exit_code, 0);
  EXPECT_EQ(try_forms("cl.cos.approx.f32", miscompile("native_cos(", "native_sin(")).codes(),
            Words{"compiler-suspect"});
}

TEST(Search, AnOptionalFormThatDoesNotBuildIsLeftOutButARequiredOneIsAnError) {
  const Outcome optional = try_forms("cl.add.*", "miscompile:from=// r0 holds cl.add.rn.f64,to=broken");
  EXPECT_EQ(optional.exit_code, 0);
  EXPECT_EQ(optional.check(check).forms.value().groups.back().names, Words{"cl.add.rn.f64"});
  EXPECT_EQ(try_forms("cl.add.*", "miscompile:from=// r0 holds cl.add.u32,to=broken").check(check).status,
            Status::error);
}

TEST(Search, TheReproducerExitsWith1WhileTheFaultIsThere) {
  for (const auto& [selection, faults] :
       {std::pair{"logic.instructions --case cl.mul.*",
                  "units:count=4;defect:form=cl.mul.rn.f64,unit=3,lane=9,one_in=16"},
        {"logic.instructions --case cl.sqrt.f32", "defect:form=cl.sqrt.f32,bit=4"},
        {"logic.instructions --case cl.gather.local.b32",
         "units:count=4;defect:form=cl.gather.local.b32,unit=0,lane=40"},
        {"logic.instructions --case cl.add.u32",
         "units:count=4;defect:form=cl.add.u32,unit=1,lane=3,needs=6"},
        {"logic.parts --case cl.ld.constant.b32",
         "units:count=4;defect:form=cl.ld.constant.b32,unit=1,lane=3"},
        {"logic.attention", "units:count=4;defect:form=cl.ex2.f32,unit=1,lane=3,bit=9"},
        {"logic.local_memory", "miscompile:from== answer%3B,to== answer ^ (get_global_id(0) == 70)%3B"}}) {
    const Reproduction reproduction(fmt::format("--only {}", selection), faults);
    EXPECT_EQ(reproduction.run(faults).exit_code, 1) << selection;
    const Outcome mended = reproduction.run("");
    EXPECT_EQ(mended.exit_code, 0) << selection << mended.out << mended.err;
  }
}

TEST(Search, TheHtmlReportMapsUnitsAndLanesAndDrawsNoBitsOfADigest) {
  const Scratch folder;
  try_forms("cl.add.u32", "units:count=2,quarter=0;defect:form=cl.add.u32,unit=1,lane=9",
            "--report " + (folder / "page.html"));
  const std::string page = folder.read("page.html");
  EXPECT_THAT(page, HasSubstr("<title>unit 1: logic.instructions</title>"));
  EXPECT_THAT(page, HasSubstr("<title>quarter 0, lane 9: cl.add.u32</title>"));
  EXPECT_THAT(page, testing::Not(HasSubstr("By bit")));
  EXPECT_THAT(page, HasSubstr("<b>Reached:</b> integer arithmetic.</p>"));
}

TEST(Search, IsCleanUnderOclgrind) {
  expect_clean_under_oclgrind("--only logic.instructions --set logic.instructions.results=2");
}

}  // namespace
}  // namespace gpuvet::test
