#include "checks/burn/numbers.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <set>

#include "checks/burn/product.hpp"
#include "checks/burn/sizing.hpp"
#include "checks/burn/varying.hpp"
#include "checks/catalog.hpp"
#include "support/device.hpp"
#include "support/running_check.hpp"

namespace gpuvet::burn {
namespace {

TEST(BurnNumbers, ExactSumsFitWhateverTheirOrder) {
  for (const auto& [format, sum_bits] : {std::pair{NumberFormat::fp32, 24},
                                         {NumberFormat::fp64, 53},
                                         {NumberFormat::bf16, 23},
                                         {NumberFormat::tf32, 23}}) {
    for (std::uint32_t depth = 32; depth <= 65536; depth *= 2) {
      const int bits = Inputs{format, {64, 64, depth}}.operands().a.bits;
      EXPECT_LE(std::ldexp(depth, 2 * bits), std::ldexp(1, sum_bits));
      EXPECT_GE(bits, 3);
    }
  }
}

TEST(BurnNumbers, TheBoundOfTheLongestSumIsSmallBesideATypicalElement) {
  const Inputs inputs{NumberFormat::bf16, {64, 64, 32768}, false, 1};
  EXPECT_LT(estimate_element(inputs, 1, 2).bound, std::sqrt(32768) / 10);
}

// Stands in for matrix units: it reads the tiled operands back, and multiplies them on the host.
class HostLoad : public Load {
 public:
  HostLoad(opencl::Device& device, NumberFormat numbers) : Load(numbers, "host", true), device_(device) {}

  [[nodiscard]] std::vector<ProductSize> sizes() const override {
    return {{256, 128, 256}, {256, 128, 256}, {512, 128, 256}};
  }

  [[nodiscard]] std::optional<blas::Summation> summation(const ProductSize&) const override { return {}; }

  // Given the product's number and a row, says whether to spoil that row.
  std::function<bool(int, std::size_t)> spoils = [](int, std::size_t) { return false; };

  void enqueue(const ProductSize& size, const Operands& operands, const memory::Span& result,
               std::uint32_t) override {
    const std::vector<double> left = decode(operands.left, size.rows, size.depth);
    const std::vector<double> right = decode(operands.right, size.columns, size.depth);
    std::vector<std::uint32_t> words(std::size_t{size.rows} * size.columns);
    for (std::size_t index = 0; index < words.size(); ++index) {
      const double* row = &left[index / size.columns * size.depth];
      const double sum =
          std::inner_product(row, row + size.depth, &right[index % size.columns * size.depth], 0.0);
      words[index] = format == NumberFormat::int8 ? static_cast<std::int32_t>(sum)
                                                  : std::bit_cast<std::uint32_t>(static_cast<float>(sum));
    }
    for (std::size_t row = 0; row < size.rows; ++row)
      words[row * size.columns] ^= spoils(products_, row) ? 1 : 0;
    ++products_;
    device_.write(result.buffer, result.offset, 4 * words.size(), words.data());
  }

 private:
  std::vector<double> decode(const cl::Buffer& buffer, std::size_t rows, std::size_t depth) {
    const std::size_t size = operand_bytes(format);
    std::vector<std::uint8_t> bytes(rows * depth * size);
    device_.read(buffer, 0, bytes.size(), bytes.data());
    std::vector<double> values;
    for (std::size_t index = 0; index < rows * depth; ++index) {
      const std::size_t row = index / depth;
      const std::size_t byte = index % depth * size;
      std::uint32_t bits = 0;
      std::memcpy(&bits,
                  &bytes[row / 128 * 128 * depth * size + byte / 128 * 16384 + row % 128 * 128 +
                         ((byte % 128) ^ (row % 8 * 16))],
                  size);
      const double half = std::ldexp(1024 + (bits & 1023), static_cast<int>(bits >> 10 & 31) - 25) *
                          (bits >> 15 != 0 ? -1 : 1);
      const double eighth =
          std::ldexp(8 + (bits & 7), static_cast<int>(bits >> 3 & 15) - 10) * (bits >> 7 != 0 ? -1 : 1);
      values.push_back(format == NumberFormat::fp8    ? eighth
                       : format == NumberFormat::int8 ? static_cast<double>(static_cast<std::int8_t>(bits))
                       : format == NumberFormat::fp16 ? half
                                                      : std::bit_cast<float>(bits << (32 - 8 * size)));
    }
    return values;
  }

  opencl::Device& device_;
  int products_ = 0;
};

TEST(BurnProduct, MatrixFormatsAreVerifiedAndOneWrongBitIsLocated) {
  opencl::Device device = test::open_test_device();
  for (const NumberFormat format :
       {NumberFormat::bf16, NumberFormat::fp16, NumberFormat::tf32, NumberFormat::int8, NumberFormat::fp8}) {
    HostLoad load(device, format);
    for (const auto& [exact, wide] :
         {std::pair{true, false}, {is_integer(format), false}, {is_integer(format), true}}) {
      test::RunningCheck running(device, "burn.matrix");
      VerifiedProduct product(running.context, load, load.sizes()[0]);
      const Reference reference({format, load.sizes()[0], exact, 7, wide});
      product.fill(reference.inputs);
      product.compute(0);
      ASSERT_TRUE(product.verify(reference)) << traits_of(format).name << exact;
      cl_uint word = 0;
      device.read(product.result().buffer, 5000, 4, &word);
      word = exact ? word ^ 1 : VerifiedProduct::poison;
      device.write(product.result().buffer, 5000, 4, &word);
      ASSERT_FALSE(product.verify(reference));
      ASSERT_EQ(running.faults.size(), 1) << traits_of(format).name << exact;
      EXPECT_EQ(running.faults[0].offset, 5000);
      EXPECT_NE(running.faults[0].detail.find("(9, 98)"), std::string::npos);
    }
  }
}

TEST(BurnNumbers, TheCrossingMeetsEveryRowAndEveryColumn) {
  for (const std::uint32_t rows : {3072, 4096, 4224}) {
    const Crossing crossing{{rows, 4096, 32}, rows * 0x9e3779b9};
    std::set<std::uint32_t> met_rows;
    std::set<std::uint32_t> met_columns;
    for (std::uint32_t index = 0; index < crossing.count(); ++index) {
      met_rows.insert(crossing.row(index));
      met_columns.insert(crossing.column(index));
    }
    EXPECT_EQ(met_rows.size(), rows);
    EXPECT_EQ(met_columns.size(), 4096);
  }
}

// Rounded products of fp32 on the test's own device, which must have fma, as PoCL does on today's processors.
class RoundedProduct : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    summation_.is_confirmed = GetParam();
    product_.fill(inputs_);
  }

  bool passes() {
    product_.compute(0);
    return product_.verify(Reference(inputs_, summation_));
  }

  opencl::Device device_ = test::open_test_device();
  test::RunningCheck running_{device_, "burn.fp32"};
  std::unique_ptr<Load> load_ = vector_load(running_.context.device_context(), NumberFormat::fp32);
  Inputs inputs_{NumberFormat::fp32, {128, 64, 64}, false, 7};
  blas::Summation summation_ = load_->summation(inputs_.size).value();
  VerifiedProduct product_{running_.context, *load_, inputs_.size};
};

TEST_P(RoundedProduct, ASoundOneHasTheHostsBits) {
  EXPECT_TRUE(passes());
  EXPECT_EQ(running_.context.metrics().listed.at("rounded_sums_checked"), 128);
}

// Every product would repeat this error, and it is far inside the bound.
TEST_P(RoundedProduct, ALowBitOfOneOperandFails) {
  cl_uint word = 0;
  device_.read(product_.operands().right, 4000, 4, &word);
  word ^= 64;
  device_.write(product_.operands().right, 4000, 4, &word);
  product_.compute(0);
  EXPECT_TRUE(product_.verify(Reference(inputs_)));
  EXPECT_FALSE(passes());
  EXPECT_THAT(running_.faults.at(0).detail, testing::HasSubstr(", 40)"));
}

TEST_P(RoundedProduct, AnotherOrderOfTermsFailsOnlyWhereTheRoundingIsConfirmed) {
  summation_.order = {1, 0};
  EXPECT_EQ(passes(), !GetParam());
  EXPECT_EQ(running_.context.failed(), GetParam());
}

// As a mistake in a rare case of the model would.
TEST_P(RoundedProduct, OneLastBitThatAllUnitsRepeatFailsOnlyWhereTheRoundingIsConfirmed) {
  Reference reference(inputs_, summation_);
  reference.rounded.at(5) = std::nextafter(static_cast<float>(reference.rounded.at(5)), 0.0F);
  product_.compute(0);
  EXPECT_EQ(product_.verify(reference), !GetParam());
  EXPECT_EQ(running_.context.failed(), GetParam());
}

INSTANTIATE_TEST_SUITE_P(BurnProduct, RoundedProduct, testing::Bool(),
                         [](const auto& one) { return one.param ? "confirmed" : "unconfirmed"; });

TEST(BurnNumbers, WideOperandsReachBothEndsOfTheirRangeAndStayInIt) {
  for (const NumberFormat format : {NumberFormat::fp32, NumberFormat::fp16, NumberFormat::fp8}) {
    std::set<int> exponents;
    for (std::uint64_t seed = 0; seed < 1000; ++seed) {
      const blas::Entries entries(Inputs{format, {64, 64, 64}, false, seed, true}.operands().a);
      for (std::size_t column = 0; column < 64; ++column)
        exponents.insert(std::ilogb(entries.at(0, column).value().real()));
    }
    EXPECT_EQ(*exponents.begin(), traits_of(format).lowest_exponent);
    EXPECT_EQ(*exponents.rbegin(), traits_of(format).highest_exponent);
  }
}

TEST(BurnProbe, OnlyAPathThatIsWrongInEveryTileIsDroppedWithoutAFailure) {
  opencl::Device device = test::open_test_device();
  const auto usable_and_failed = [&](const std::function<bool(int, std::size_t)>& spoils) {
    test::RunningCheck running(device, "burn.matrix");
    HostLoad load(device, NumberFormat::bf16);
    load.spoils = spoils;
    const bool usable = is_usable(running.context, load);
    return std::pair(usable, running.context.failed());
  };
  EXPECT_EQ(usable_and_failed([](int, std::size_t) { return false; }), std::pair(true, false));
  EXPECT_EQ(usable_and_failed([](int, std::size_t row) { return row % 16 == 9; }), std::pair(false, false));
  EXPECT_EQ(usable_and_failed([](int, std::size_t row) { return row < 128; }), std::pair(true, true));
  EXPECT_EQ(usable_and_failed([](int product, std::size_t) { return product == 0; }), std::pair(true, true));
  // Wrong in every tile, and otherwise in one of them, in each of the trial's products in turn.
  for (int odd = 0; odd < 4; ++odd) {
    const auto spoils = [=](int product, std::size_t row) {
      return row % 16 == 9 || (product == odd && row == 0);
    };
    EXPECT_EQ(usable_and_failed(spoils), std::pair(true, true)) << odd;
  }
}

TEST(BurnSizing, ALaunchsOverheadDoesNotHoldAFastCardToTinyProducts) {
  std::vector<ProductSize> sizes{{256, 256, 512}, {1024, 1024, 512}, {2048, 2048, 512}};
  for (std::uint32_t depth = 512; depth <= 32768; depth *= 2) sizes.push_back({4224, 4096, depth});
  for (const double overhead : {20e-6, 70e-6, 200e-6}) {
    const Fit fit = climb_sizes(sizes, Seconds(1e-3), [&](const ProductSize& size) {
      return Seconds(overhead + size.operations() / 700e12);
    });
    EXPECT_GE(fit.size.depth, 8192) << overhead;
    EXPECT_LE(fit.product_time, Seconds(1.1e-3));
  }
}

TEST(BurnSizing, NorDoesAnOverheadAboveTheAimOrOneDelay) {
  std::vector<ProductSize> sizes;
  for (std::uint32_t side = 64; side <= 4096; side *= 2) sizes.push_back({side, side, side});
  for (const double overhead : {150e-6, 800e-6}) {
    int timed = 0;
    const Fit fit = climb_sizes(sizes, Seconds(5e-4), [&](const ProductSize& size) {
      return Seconds(overhead + size.operations() / 50e12 + (++timed == 3 ? 1e-3 : 0));
    });
    EXPECT_EQ(fit.size.rows, 2048) << overhead;
  }
  const auto slowly = [](const ProductSize& size) { return Seconds(size.operations() / 1e8); };
  EXPECT_EQ(climb_sizes(sizes, Seconds(5e-4), slowly).size.rows, 64);
}

TEST(BurnRamp, ClimbsToFullLoadAndThenJumpsBetweenLightAndHeavy) {
  const std::vector<double> loads = ramp_loads(7);
  EXPECT_EQ(loads.front(), 5);
  EXPECT_TRUE(std::is_sorted(loads.begin(), loads.begin() + 20));
  EXPECT_EQ(loads.at(19), 100);
  for (std::size_t step = 20; step < loads.size(); ++step) {
    EXPECT_GE(std::abs(loads[step] - loads[step - 1]), 45);
    EXPECT_LE(loads[step], 100);
  }
  EXPECT_NE(loads, ramp_loads(8));
}

TEST(BurnPulse, IsOnHalfTheTimeOverARangeOfPeriods) {
  std::set<double> periods;
  int on = 0;
  for (int tick = 0; tick < 14000; ++tick) {
    const Seconds now(123456.0005 + tick * 1e-3);
    const Phase phase = pulse_phase(now);
    periods.insert(phase.period.count());
    on += phase.on ? 1 : 0;
    ASSERT_NE(pulse_phase(now + phase.left + Seconds(1e-4)).on, phase.on);
  }
  EXPECT_EQ(on, 7000);
  EXPECT_EQ(periods.size(), 7);
}

}  // namespace
}  // namespace gpuvet::burn
