#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "base/lists.hpp"
#include "search/forms/form_named.hpp"
#include "search/kernels.hpp"

namespace gpuvet::search {
namespace {

TEST(Catalogue, NamesAreUniqueAndABadLineIsQuoted) {
  std::set<std::string> names;
  for (const Form* form : all_forms()) {
    EXPECT_TRUE(names.insert(form->name).second) << form->name;
    EXPECT_NE(form->part, "") << form->name;
  }
  EXPECT_THAT(
      [] { parse_forms("add.s32 s32 s32,s32 - 1 roughly"); },
      testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("add.s32 s32 s32,s32 - 1 roughly")));
  EXPECT_THROW(parse_forms("add.s32 s32 s32,s32 cdna9 1 exact"), std::invalid_argument);
}

TEST(Catalogue, LoopsAndBracesAreWrittenOutInOrder) {
  const std::vector<Form> forms = parse_forms(
      "for <t>/<cost> in f32/1 f64/8\n"
      "  {add,mul}{,.rz}.<t> <t> <t>,<t> sm_50 <cost> exact\n"
      "neg.s32 s32 s32 sm_50 1 exact $name {$d}, $a;");
  EXPECT_THAT(transformed(forms, &Form::name),
              testing::ElementsAre("add.f32", "add.rz.f32", "mul.f32", "mul.rz.f32", "add.f64", "add.rz.f64",
                                   "mul.f64", "mul.rz.f64", "neg.s32"));
  EXPECT_EQ(std::tuple(forms[4].result.bits, forms[4].operands[1].bits, forms[4].cost),
            std::tuple(64, 64, 8));
  EXPECT_EQ(forms.back().code, "$name {$d}, $a;");
}

TEST(Catalogue, FormsAreChosenByCapability) {
  const auto runs = [](std::uint32_t capability, std::string_view name) {
    const InstructionSet set = capability > 0 ? InstructionSet::ptx : InstructionSet::portable;
    return !Target{.device = {set, capability}}.reason_to_leave_out(form_named(name));
  };
  EXPECT_TRUE(runs(0, "cl.add.u32"));
  EXPECT_FALSE(runs(0, "add.s32"));
  EXPECT_FALSE(runs(0, "cl.add.rn.f64"));
  EXPECT_FALSE(runs(86, "cvt.rn.satfinite.e4m3x2.f32"));
  EXPECT_TRUE(runs(89, "cvt.rn.satfinite.e4m3x2.f32"));
  EXPECT_TRUE(runs(90, "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3"));
  EXPECT_FALSE(runs(100, "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3"));
  for (const std::uint32_t capability : {90, 100, 103, 110, 120, 121}) {
    EXPECT_EQ(runs(capability, "tcgen05.mma.kind::f16.f32.bf16"), capability >= 100 && capability < 120);
    EXPECT_EQ(runs(capability, "tcgen05.mma.kind::i8.s32.s8"), capability == 100);
    EXPECT_EQ(runs(capability, "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32"),
              capability >= 120);
    EXPECT_EQ(runs(capability, "cvt.rn.satfinite.e2m1x2.f32"), capability >= 100);
  }
}

TEST(Catalogue, TheTensorMemoryIsUnprovenAndSoWaitsForTheStandardLevel) {
  const Target target{.device = {InstructionSet::ptx, 100}};
  const Forms forms = filtered(all_forms(), [](const Form* form) { return form->needs.tensor_columns > 0; });
  EXPECT_EQ(forms.size(), 7);
  for (const Form* form : forms) {
    EXPECT_EQ(target.first_level_of(*form), Level::standard) << form->name;
    EXPECT_FALSE((Target{.device = {InstructionSet::ptx, 90}}.concerns(*form))) << form->name;
  }
}

TEST(Catalogue, EachGenerationGetsItsOwnMakersForms) {
  using enum InstructionSet;
  const auto sets_that_run = [](std::string_view name) {
    std::vector sets{portable, ptx, amd, cdna1, cdna2, cdna3, cdna4, rdna3, rdna4, xmx8, xmx16};
    std::erase_if(sets, [&](InstructionSet set) {
      return Target{.device = {set}}.reason_to_leave_out(form_named(name));
    });
    return sets;
  };
  EXPECT_THAT(sets_that_run("amd.bfe.u32"),
              testing::ElementsAre(amd, cdna1, cdna2, cdna3, cdna4, rdna3, rdna4));
  EXPECT_THAT(sets_that_run("amd.dp4a.u32.u32"),
              testing::ElementsAre(cdna1, cdna2, cdna3, cdna4, rdna3, rdna4));
  EXPECT_THAT(sets_that_run("amd.mfma.16x16x16.f32.f16"), testing::ElementsAre(cdna1, cdna2, cdna3, cdna4));
  EXPECT_THAT(sets_that_run("amd.mfma.16x16x8.f32.tf32"), testing::ElementsAre(cdna3));
  EXPECT_THAT(sets_that_run("amd.wmma.rdna4.s32.s8"), testing::ElementsAre(rdna4));
  EXPECT_THAT(sets_that_run("intel.dpas.8x8x32.s32.s8"), testing::ElementsAre(xmx8));
}

TEST(Operands, CoverEveryExponentTheSpecialValuesAndCancellation) {
  const OperandTable table = OperandTable::draw(TableKind::of(form_named("add.rn.f32")), 1 << 14, 1);
  std::set<std::uint32_t> exponents;
  std::set<int> classes;
  int cancelling = 0;
  for (std::size_t entry = 0; entry < 1 << 14; ++entry) {
    const auto a = std::bit_cast<float>(table.rows[0][entry]);
    const auto b = std::bit_cast<float>(table.rows[1][entry]);
    exponents.insert(table.rows[0][entry] >> 23 & 255);
    classes.insert(std::fpclassify(a));
    cancelling += a + b != 0 && std::abs(a + b) < std::abs(a) / 1024 ? 1 : 0;
  }
  EXPECT_EQ(exponents.size(), 256);
  EXPECT_EQ(classes, (std::set{FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL}));
  EXPECT_GT(cancelling, 100);
  EXPECT_NE(OperandTable::draw(table.kind, 1 << 14, 2).rows, table.rows);
}

TEST(Operands, ARoundHasEveryValueOfSixteenBits) {
  const OperandTable table = OperandTable::draw(TableKind::of(form_named("cvt.f32.bf16")), 1 << 18, 1);
  std::vector<bool> seen(65536);
  for (const std::uint32_t word : table.rows[0]) seen[word & 0xffff] = true;
  EXPECT_EQ(std::ranges::count(seen, true), 65536);
}

}  // namespace
}  // namespace gpuvet::search
