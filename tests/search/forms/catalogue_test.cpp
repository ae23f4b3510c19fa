#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "search/forms/expected.hpp"
#include "search/kernels.hpp"

namespace gpuvet::search {
namespace {

std::vector<const Form*> every_form() {
  std::vector<const Form*> forms;
  for (const auto* catalogue : {&general_forms(), &matrix_forms()}) {
    for (const Form& form : *catalogue) forms.push_back(&form);
  }
  return forms;
}

const Form& form_named(std::string_view name) {
  const std::vector<const Form*> forms = every_form();
  const auto found = std::ranges::find(forms, name, &Form::name);
  if (found == forms.end()) throw std::invalid_argument(std::string(name));
  return **found;
}

TEST(Catalogue, NamesAreUniqueAndABadLineIsQuoted) {
  std::set<std::string> names;
  for (const Form* form : every_form()) EXPECT_TRUE(names.insert(form->name).second) << form->name;
  EXPECT_THAT([] { parse_forms("add.s32 s32 s32,s32 - 1 roughly"); },
              testing::ThrowsMessage<std::invalid_argument>(
                  testing::HasSubstr("add.s32 s32 s32,s32 - 1 roughly: there is no bound")));
}

TEST(Catalogue, FormsAreChosenByCapability) {
  const auto runs = [](std::uint32_t capability, std::string_view name) {
    return !Target{.capability = capability}.reason_to_leave_out(form_named(name));
  };
  EXPECT_TRUE(runs(0, "cl.add.u32"));
  EXPECT_FALSE(runs(0, "add.s32"));
  EXPECT_FALSE(runs(0, "cl.add.rn.f64"));
  EXPECT_FALSE(runs(86, "cvt.rn.satfinite.e4m3x2.f32"));
  EXPECT_TRUE(runs(89, "cvt.rn.satfinite.e4m3x2.f32"));
  EXPECT_TRUE(runs(90, "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3"));
  EXPECT_FALSE(runs(100, "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3"));
}

// An open result, where nothing is defined, would pass anything.
TEST(HostModel, EveryFormAcceptsItsOwnResultAndRejectsAWrongOne) {
  for (const Form* form : every_form()) {
    if (form->bound.unknown) continue;
    const OperandTable table = OperandTable::draw(TableKind::of(*form), 1200, 1);
    int rejected = 0;
    for (std::uint32_t entry = 0; entry < 1024; entry += 9) {
      const std::vector<Expected> expected = expect({*form, table, entry, entry % form->block(), true});
      Result result = nearest_result(form->result, expected);
      ASSERT_TRUE(accepts(form->result, expected, result)) << form->name;
      const int bit = std::max(form->result.bits - 2, 0);
      result.at(bit / 32) ^= 1U << bit % 32;
      rejected += accepts(form->result, expected, result) ? 0 : 1;
    }
    EXPECT_GE(rejected, 20) << form->name;
  }
}

TEST(HostModel, GivesResultsThatWereWorkedOutFromTheDefinitions) {
  const std::vector<std::tuple<std::string, std::array<std::uint32_t, 3>, std::uint32_t>> cases{
      {"add.rn.f32", {0x3f800000, 0x33800000}, 0x3f800000},  // 1 + 2^-24 is a tie
      {"add.rp.f32", {0x3f800000, 0x00000001}, 0x3f800001},
      {"add.rm.f32", {0x3f800000, 0xbf800000}, 0x80000000},
      {"mul.rn.f32", {0x00800000, 0x3f000000}, 0x00400000},
      {"mul.rn.ftz.f32", {0x00800000, 0x3f000000}, 0},
      {"mul.rz.f32", {0x7f000000, 0x40800000}, 0x7f7fffff},
      {"fma.rn.f32", {0x3f800001, 0x3f800001, 0xbf800002}, 0x28800000},  // 2^-46
      {"fma.rn.sat.f32", {0x40000000, 0x40000000, 0}, 0x3f800000},
      {"cvt.rn.bf16.f32", {0x3f818000}, 0x3f82},
      {"cvt.rn.satfinite.e4m3x2.f32", {0x7f800000, 0xbf800000}, 0x7eb8},
      {"cvt.rmi.s32.f32", {0xbfc00000}, 0xfffffffe},
      {"rem.s32", {0xfffffff9, 2}, 0xffffffff},
      {"dp4a.s32.s32", {0x000002ff, 0x00000305, 10}, 11},
      {"prmt.b32", {0x83020100, 0x07060504, 0xb417}, 0xff040107},
      {"setp.ltu.f32", {0x7fc00000, 0}, 1}};
  for (const auto& [name, operands, wanted] : cases) {
    const Form& form = form_named(name);
    const OperandTable table{TableKind::of(form), {{{operands[0]}, {operands[1]}, {operands[2]}}}};
    EXPECT_EQ(nearest_result(form.result, expect({form, table, 0, 0, true})), Result{wanted}) << name;
  }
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
  const OperandTable table = OperandTable::draw(TableKind::of(form_named("cvt.f32.bf16")), 1 << 19, 1);
  std::vector<bool> seen(65536);
  for (const std::uint32_t word : table.rows[0]) seen[word & 0xffff] = true;
  EXPECT_EQ(std::ranges::count(seen, true), 65536);
}

}  // namespace
}  // namespace gpuvet::search
