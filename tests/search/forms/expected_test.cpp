// The host's model against answers that do not come from it: those worked out from the definitions of PTX and
// IEEE 754, and the processor's own arithmetic. tests/vendors/ holds AMD's and Intel's products to an
// emulation.
#include "search/forms/expected.hpp"

#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <map>
#include <set>

#include "search/forms/form_named.hpp"

namespace gpuvet::search {
namespace {

// Of a form whose operands and result each fit in a word.
struct KnownAnswer {
  const char* form;
  std::array<std::uint32_t, 3> operands;
  std::uint32_t result;
};

constexpr std::uint32_t one = 0x3f800000;
constexpr std::uint32_t two = 0x40000000;
constexpr std::uint32_t four = 0x40800000;
constexpr std::uint32_t minus = 0x80000000;
constexpr std::uint32_t quiet_nan = 0x7fc00000;

const std::vector<KnownAnswer> known_answers{
    {"add.rn.f32", {one, 0x33800000}, one},  // 1 + 2^-24 is a tie
    {"add.rp.f32", {one, 0x00000001}, 0x3f800001},
    {"add.rm.f32", {one, minus | one}, minus},
    {"mul.rn.f32", {0x00800000, 0x3f000000}, 0x00400000},
    {"mul.rn.ftz.f32", {0x00800000, 0x3f000000}, 0},
    {"mul.rz.f32", {0x7f000000, four}, 0x7f7fffff},
    {"fma.rn.f32", {0x3f800001, 0x3f800001, 0xbf800002}, 0x28800000},  // 2^-46
    {"fma.rn.sat.f32", {two, two, 0}, one},
    {"cl.fma.rn.f16x2", {0x40003c00, 0x42004000, 0x3c00bc00}, 0x47003c00},  // 2 3 + 1, and 1 2 - 1
    {"rcp.rz.f32", {0x40400000}, 0x3eaaaaaa},
    {"copysign.f32", {minus | one, two}, minus | two},
    {"cl.sqrt.f32", {two}, 0x3fb504f3},
    {"cl.rsqrt.f32", {two}, 0x3f3504f3},
    {"cl.sin.f32", {one}, 0x3f576aa4},
    {"cl.cos.f32", {one}, 0x3f0a5140},
    {"cl.tanh.f32", {one}, 0x3f42f7d6},
    {"cl.exp.f32", {one}, 0x402df854},
    {"cl.log.f32", {two}, 0x3f317218},
    {"cl.ex2.f32", {0x3f000000}, 0x3fb504f3},
    {"cl.lg2.f32", {0x41200000}, 0x40549a78},  // of 10
    {"cvt.rn.bf16.f32", {0x3f818000}, 0x3f82},
    {"cvt.rn.satfinite.e4m3x2.f32", {0x7f800000, minus | one}, 0x7eb8},
    {"cvt.rmi.s32.f32", {0xbfc00000}, 0xfffffffe},
    {"cl.cvt.sat.s8.s32", {300}, 127},
    {"cvt.s32.s8", {0x80}, 0xffffff80},
    {"setp.ltu.f32", {quiet_nan, 0}, 1},
    {"cl.setp.lt.s32", {0xffffffff, 0}, 1},
    {"cl.setp.lt.u32", {0xffffffff, 0}, 0},
    {"set.gt.f32.f32", {two, one}, one},
    {"set.le.u32.f32", {one, one}, 0xffffffff},
    {"testp.finite.f32", {0x7f800000}, 0},
    {"selp.b32", {5, 6, 0}, 6},
    {"cl.add.sat.s32", {0x7fffffff, 1}, 0x7fffffff},
    {"cl.sub.u32", {1, 2}, 0xffffffff},
    {"cl.mul.hi.s32", {minus, 2}, 0xffffffff},
    {"cl.mul.hi.u32", {minus, 6}, 3},
    {"cl.mad.lo.u32", {0x10000, 0x10001, 7}, 0x10007},
    {"cl.div.s32", {0xfffffff9, 2}, 0xfffffffd},
    {"rem.s32", {0xfffffff9, 2}, 0xffffffff},
    {"cvt.rn.satfinite.e2m1x2.f32", {0x40200000, 0xc2c80000}, 0x4f},    // 2.5 to the even 2, and -100 to -6
    {"cvt.rn.satfinite.e3m2x2.f32", {0x7fc00000, 0x3d800000}, 0x7c04},  // a NaN to 28, and the least number
    {"cvt.rn.f16x2.e2m3x2", {0xfc04}, 0xc7803000},                      // -7.5 and 0.125
    {"cvt.rn.f16x2.e2m1x2", {0x79}, 0x4600b800},                        // 6 and -0.5
    {"neg.s32", {5}, 0xfffffffb},
    {"cl.abs.s32", {0xfffffffb}, 5},
    {"cl.min.s32", {0xffffffff, 1}, 0xffffffff},
    {"cl.max.u32", {0xffffffff, 1}, 0xffffffff},
    {"cl.hadd.s32", {0x7fffffff, 0x7ffffffd}, 0x7ffffffe},
    {"sad.u32", {3, 10, 100}, 107},
    {"addmax.s32", {0x7fffffff, 1, 9}, 9},
    {"dp4a.s32.s32", {0x000002ff, 0x00000305, 10}, 11},
    {"dp2a.hi.u32.u32", {0x00030002, 0x0705ffff, 1}, 32},
    {"and.b32", {0xc, 0xa}, 0x8},
    {"or.b32", {0xc, 0xa}, 0xe},
    {"xor.b32", {0xc, 0xa}, 0x6},
    {"not.b32", {0xc}, 0xfffffff3},
    {"lop3.b32", {0xf0, 0xcc, 0xaa}, 0xd8},  // these operands give the table itself
    {"shl.b32", {0x80000001, 4}, 0x10},
    {"cl.shr.s32", {minus, 4}, 0xf8000000},
    {"cl.rotl.b32", {0x80000001, 4}, 0x18},
    {"shf.l.wrap.b32", {0x12345678, 0x9abcdef0, 8}, 0xbcdef012},
    {"shf.r.wrap.b32", {0x12345678, 0x9abcdef0, 8}, 0xf0123456},
    {"popc.b32", {0xf0f1}, 9},
    {"clz.b32", {0x100}, 23},
    {"bfind.s32", {0xffffff00}, 7},
    {"bfind.u32", {0}, 0xffffffff},
    {"brev.b32", {0x6}, 0x60000000},
    {"bfe.s32", {0x0a0, 4, 4}, 0xfffffffa},
    {"bfi.b32", {0x1ab, 0xffffffff, 4}, 0xfffffabf},
    {"prmt.b32", {0x83020100, 0x07060504, 0xb417}, 0xff040107},
    {"atom.global.inc.u32", {7, 7}, 0},
    {"red.global.add.f32", {one, one}, two},
    {"cp.reduce.async.bulk.global.shared.add.u32", {3, 4}, 7},
    {"cp.async.ca.shared.global", {9}, 9}};

TEST(HostModel, AcceptsEachKnownAnswerAndRejectsItsNeighbours) {
  for (const auto& [name, operands, result] : known_answers) {
    const Form& form = form_named(name);
    const OperandTable table{TableKind::of(form), {{{operands[0]}, {operands[1]}, {operands[2]}}}};
    const std::vector<Expected> expected = expect({form, table});
    EXPECT_TRUE(accepts(form.result, expected, Result{result})) << name;
    const std::uint32_t wrong_bit = form.bound.is_exact() ? 1 : 32;  // beyond any bound of these forms
    EXPECT_FALSE(accepts(form.result, expected, Result{result ^ wrong_bit})) << name;
  }
}

// The operands are volatile so that the operation is done under the mode.
template <class Number>
Number by_processor(const std::string& operation, int mode, Number first, Number second, Number third) {
  const volatile Number a = first;
  const volatile Number b = second;
  std::fesetround(mode);
  volatile Number result = std::fma(Number{a}, Number{b}, third);
  if (operation == "add") result = a + b;
  if (operation == "mul") result = a * b;
  if (operation == "div") result = a / b;
  if (operation == "sqrt") result = std::sqrt(Number{a});
  std::fesetround(FE_TONEAREST);
  return result;
}

template <class Number, class Bits>
void expect_the_processors_results(const Form& form, int mode) {
  const OperandTable table = OperandTable::draw(TableKind::of(form), 1024, 1);
  for (std::size_t entry = 0; entry < 1024; ++entry) {
    const auto operand = [&](std::size_t row) {
      return std::bit_cast<Number>(static_cast<Bits>(table.at(row, entry)));
    };
    const Number right = by_processor(form.operation(), mode, operand(0), operand(1), operand(2));
    auto words = std::bit_cast<std::array<std::uint32_t, sizeof(Number) / 4>>(right);
    const std::vector<Expected> expected = expect({form, table, entry});
    ASSERT_TRUE(accepts(form.result, expected, words)) << form.name << " " << entry;
    words[0] ^= 1;
    ASSERT_EQ(accepts(form.result, expected, words), std::isnan(right)) << form.name << " " << entry;
  }
}

TEST(HostModel, RoundsAsTheProcessorDoesInEveryMode) {
  const std::map<std::string, int> modes{
      {"rn", FE_TONEAREST}, {"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}};
  const std::set<std::string> operations{"add", "mul", "fma", "div", "sqrt"};
  int compared = 0;
  for (const Form* form : general_forms()) {
    const std::vector<std::string>& words = form->words;
    if (words.size() != 3 || !operations.contains(words[0]) || !modes.contains(words[1])) continue;
    if (words[2] == "f32") expect_the_processors_results<float, std::uint32_t>(*form, modes.at(words[1]));
    if (words[2] == "f64") expect_the_processors_results<double, std::uint64_t>(*form, modes.at(words[1]));
    compared += words[2] == "f32" || words[2] == "f64" ? 1 : 0;
  }
  EXPECT_GE(compared, 30);
}

TEST(HostModel, AWarpsExchangesGiveTheKnownAnswers) {
  // Lane n has 100 + n as its first operand, and 3 as its second.
  OperandTable table{.rows = {{{}, std::vector<std::uint32_t>(32, 3), {}}}};
  for (std::uint32_t lane = 0; lane < 32; ++lane) table.rows[0].push_back(100 + lane);
  const std::vector<std::tuple<const char*, std::uint32_t, std::uint32_t>> lanes_and_results{
      {"shfl.sync.idx.b32", 9, 103},
      {"shfl.sync.bfly.b32", 9, 110},
      {"shfl.sync.up.b32", 9, 106},
      {"shfl.sync.up.b32", 2, 102},
      {"shfl.sync.down.b32", 9, 112},
      {"shfl.sync.down.b32", 29, 129},
      {"gather.shared.b32", 9, 103},
      {"scatter.shared.b32", 9, 110},
      {"vote.sync.ballot.b32", 0, 0xaaaaaaaa},
      {"vote.sync.any.pred", 0, 1},
      {"vote.sync.all.pred", 0, 0},
      {"match.any.sync.b32", 1, 0x02020202},
      {"redux.sync.add.s32", 0, 3696},
      {"redux.sync.min.s32", 5, 100},
      {"redux.sync.max.u32", 5, 131},
      // Row 0 gets the first numbers of rows 0 and 1, which lanes 0 and 4 hold.
      {"movmatrix.sync.aligned.m8n8.trans.b16", 0, 104 << 16 | 100}};
  for (const auto& [name, lane, result] : lanes_and_results) {
    const Form& form = form_named(name);
    const std::vector<Expected> expected = expect({form, table, lane, lane});
    EXPECT_TRUE(accepts(form.result, expected, Result{result})) << name;
    EXPECT_FALSE(accepts(form.result, expected, Result{result ^ 1})) << name;
  }
}

// PTX gives the fragments of mma.m16n8k16 from the lane to the matrix, and the model goes the other way.
TEST(HostModel, AMatrixProductFollowsTheFragmentsOfPtx) {
  const Form& form = form_named("mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32");
  const OperandTable table = OperandTable::draw(TableKind::of(form), 64, 1);
  std::array<std::array<std::int8_t, 16>, 16> a{};
  std::array<std::array<int, 8>, 16> b{};
  for (std::uint32_t lane = 0; lane < 32; ++lane) {
    for (std::uint32_t byte = 0; byte < 4; ++byte) {
      const std::uint32_t term = lane % 4 * 4 + byte;
      a[lane / 4][term] = static_cast<std::int8_t>(table.rows[0][lane] >> 8 * byte);
      a[lane / 4 + 8][term] = static_cast<std::int8_t>(table.rows[0][lane + 1] >> 8 * byte);
      b[term][lane / 4] = static_cast<std::uint8_t>(table.rows[1][lane] >> 8 * byte);
    }
  }
  for (std::uint32_t lane = 0; lane < 32; ++lane) {
    Result sums(table.rows[2].begin() + lane, table.rows[2].begin() + lane + 4);
    for (std::uint32_t index = 0; index < 4; ++index) {
      for (std::uint32_t term = 0; term < 16; ++term)
        sums[index] += a[lane / 4 + index / 2 * 8][term] * b[term][lane % 4 * 2 + index % 2];
    }
    const std::vector<Expected> expected = expect({form, table, lane, lane});
    EXPECT_TRUE(accepts(form.result, expected, sums)) << lane;
    sums[3] ^= 1;
    EXPECT_FALSE(accepts(form.result, expected, sums)) << lane;
  }
}

// Each 16 terms of a row or a column have a scale. The first of a row's four lanes has those of the upper
// row, and the second those of the lower.
TEST(HostModel, AProductOfFp4HasItsBlockScales) {
  const Form& form = form_named(
      "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3");
  const OperandTable table = OperandTable::draw(TableKind::of(form), 64, 1);
  const auto scaled = [&](std::uint32_t word, std::uint32_t place, std::uint32_t dice, std::uint32_t term) {
    constexpr std::array sizes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
    const std::uint32_t scale = ((dice * 0x9e3779b1U >> 2 & 0x3f3f3f3f) + 0x18181818) >> term / 16 * 8 & 0xff;
    const std::uint32_t number = word >> 4 * place & 15;
    return (number < 8 ? 1 : -1) * sizes.at(number % 8) *
           std::ldexp(8 + scale % 8, static_cast<int>(scale / 8) - 10);
  };
  std::array<std::array<double, 64>, 16> a{};
  std::array<std::array<double, 8>, 64> b{};
  for (std::uint32_t lane = 0; lane < 32; ++lane) {
    for (std::uint32_t index = 0; index < 32; ++index) {
      const std::uint32_t word = index / 8;
      const std::uint32_t first_lane = lane / 4 * 4;
      const std::uint32_t term = lane % 4 * 8 + index % 8;
      a[lane / 4 + word % 2 * 8][term + word / 2 * 32] = scaled(
          table.rows[0][lane + word], index % 8, table.rows[2][first_lane + word % 2], term + word / 2 * 32);
      if (word < 2)
        b[term + word * 32][lane / 4] =
            scaled(table.rows[1][lane + word], index % 8, table.rows[2][first_lane + 1], term + word * 32);
    }
  }
  for (std::uint32_t lane = 0; lane < 32; ++lane) {
    Result sums(4);
    for (std::uint32_t index = 0; index < 4; ++index) {
      double sum = std::bit_cast<float>(table.rows[2][lane + index]);
      for (std::uint32_t term = 0; term < 64; ++term)
        sum += a[lane / 4 + index / 2 * 8][term] * b[term][lane % 4 * 2 + index % 2];
      sums[index] = std::bit_cast<std::uint32_t>(static_cast<float>(sum));
    }
    const std::vector<Expected> expected = expect({form, table, lane, lane});
    EXPECT_TRUE(accepts(form.result, expected, sums)) << lane;
    sums[3] ^= 1U << 20;
    EXPECT_FALSE(accepts(form.result, expected, sums)) << lane;
  }
}

// An open result, where nothing is defined, would pass anything. No model may accept two results so unlike.
TEST(HostModel, EveryFormWithABoundTellsResultsApart) {
  for (const Form* form : all_forms()) {
    if (form->bound.unknown) continue;
    const OperandTable table = OperandTable::draw(TableKind::of(*form), 1200, 1);
    const Result zeros(form->result.words(), 0);
    const Result others(form->result.words(), form->result.is_predicate() ? 1 : 0x45454545);
    int told_apart = 0;
    for (std::uint32_t entry = 0; entry < 1024; entry += 9) {
      const std::vector<Expected> expected = expect({*form, table, entry, entry % form->block()});
      const bool is_open = std::ranges::count(expected, Expected::Kind::open, &Expected::kind) > 0;
      const bool takes_both =
          accepts(form->result, expected, zeros) && accepts(form->result, expected, others);
      told_apart += is_open || takes_both ? 0 : 1;
    }
    EXPECT_GE(told_apart, form->bound.for_moderate_operands ? 1 : 20) << form->name;
  }
}

}  // namespace
}  // namespace gpuvet::search
