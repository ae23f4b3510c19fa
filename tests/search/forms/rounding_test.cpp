// The model of rounded sums against a real card's, which `bench_rounding --record` took on an H200, and
// against sums worked out by hand for the other generations.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>

#include "base/text.hpp"
#include "search/forms/expected.hpp"
#include "search/forms/form_named.hpp"

namespace gpuvet::search {
namespace {

Capabilities nvidia(std::uint32_t sm) { return {.instruction_set = InstructionSet::ptx, .sm = sm}; }

struct Recorded {
  const Form* form;
  std::uint64_t bits;
  ProductSum sum;
};

std::vector<Recorded> recorded_sums() {
  std::vector<Recorded> all;
  std::ifstream file(GPUVET_SOURCE_DIR "/tests/search/forms/h200_sums.txt");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> words = split(line, ' ');
    const auto number = [&](std::size_t place) { return std::strtod(words.at(place).c_str(), nullptr); };
    const Form& form = form_named(words.at(0));
    const MatrixInstruction instruction = rounding_of(form, nvidia(90)).value().instruction;
    Recorded& known = all.emplace_back(Recorded{&form, form.result.encode(number(1)), {.addend = number(2)}});
    for (std::size_t place = 3; place < words.size(); place += 2)
      known.sum.terms.push_back(instruction.term_of(number(place), number(place + 1)));
  }
  return all;
}

bool is_accepted(const Recorded& known, std::uint64_t bits, const std::optional<SumRounding>& rounding) {
  return accepts(known.form->result.single(), std::array{expect_sum(*known.form, known.sum, rounding)},
                 Result{static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)});
}

TEST(RoundedSums, AHoppersAreAcceptedAndNotWithTheirLastBitWrong) {
  const std::vector<Recorded> all = recorded_sums();
  ASSERT_GT(all.size(), 200);
  std::size_t hidden_by_bound = 0;
  for (const Recorded& known : all) {
    const std::optional<SumRounding> rounding = rounding_of(*known.form, nvidia(90));
    EXPECT_TRUE(is_accepted(known, known.bits, rounding)) << known.form->name;
    EXPECT_FALSE(is_accepted(known, known.bits ^ 1, rounding)) << known.form->name;
    EXPECT_TRUE(is_accepted(known, known.bits, std::nullopt)) << known.form->name;
    hidden_by_bound += is_accepted(known, known.bits ^ 1, std::nullopt) ? 1 : 0;
  }
  EXPECT_GT(hidden_by_bound, all.size() / 2);
}

// What the sum of 1 and of these terms, followed by zeros, has beyond the 1.
double excess_of(const std::string& name, const Capabilities& device, std::vector<double> values) {
  const SumRounding rounding = rounding_of(form_named(name), device).value();
  values.resize(rounding.instruction.terms);
  std::vector<Term> terms;
  for (const double value : values) {
    const double root = std::ldexp(1, value == 0 ? 0 : std::ilogb(value) / 2);
    terms.push_back(rounding.instruction.term_of(root, value / root));
  }
  return rounding.sum(terms, 1) - 1;
}

TEST(RoundedSums, AmpereKeepsABitLessThanHopperAndTakesHalfTheTermsAtOnce) {
  const std::string bf16 = "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32";
  const std::vector quarters(4, 0x1p-25);  // of the last bit
  EXPECT_EQ(excess_of(bf16, nvidia(90), quarters), 0x1p-23);
  EXPECT_EQ(excess_of(bf16, nvidia(120), quarters), 0x1p-23);
  EXPECT_EQ(excess_of(bf16, nvidia(80), quarters), 0);
  EXPECT_EQ(excess_of(bf16, nvidia(80), {0x1p-24, 0x1p-24}), 0x1p-23);
  const std::vector<double> halves_apart{0x1p-24, 0, 0, 0, 0, 0, 0, 0, 0x1p-24};
  EXPECT_EQ(excess_of(bf16, nvidia(80), halves_apart), 0);
  EXPECT_EQ(excess_of(bf16, nvidia(90), halves_apart), 0x1p-23);
}

TEST(RoundedSums, AdaKeepsThirteenBitsOfFp8AndDesktopBlackwellAll) {
  const std::string fp8 = "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32";
  EXPECT_EQ(excess_of(fp8, nvidia(89), {0x1p-13, 0x1p-14, 0x1p-14}), 0x1p-13);
  EXPECT_EQ(excess_of(fp8, nvidia(120), {0x1p-13, 0x1p-14, 0x1p-14}), 0x1p-12);
}

TEST(RoundedSums, Cdna2AddsInPairsAndCdna3RoundsToNearestOnce) {
  const std::string bf16 = "amd.mfma.16x16x16.f32.bf16";
  const std::vector<double> halves_apart{0x1p-24, 0, 0, 0, 0x1p-24};
  EXPECT_EQ(excess_of(bf16, {InstructionSet::cdna2}, halves_apart), 0);
  EXPECT_EQ(excess_of(bf16, {InstructionSet::cdna3}, halves_apart), 0x1p-23);
  EXPECT_EQ(excess_of(bf16, {InstructionSet::cdna3}, {0x1p-24, 0x1p-31}), 0x1p-23);
  EXPECT_EQ(excess_of(bf16, {InstructionSet::cdna3}, {0x1p-24, 0x1p-32}), 0);
}

TEST(RoundedSums, WhatACompilerPiecesTogetherOrNobodyHasPublishedKeepsItsBound) {
  EXPECT_FALSE(rounding_of(form_named("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32"), nvidia(90)));
  EXPECT_FALSE(rounding_of(form_named("mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"), nvidia(80)));
  EXPECT_FALSE(rounding_of(form_named("amd.mfma.16x16x16.f32.f16"), {InstructionSet::cdna4}));
}

}  // namespace
}  // namespace gpuvet::search
