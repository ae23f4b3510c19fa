// The kernels that only a GPU can run. Each test skips where there is no GPU with the instruction.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>
#include <set>

#include "blas/routines.hpp"
#include "blas/tile_log.hpp"
#include "blas/tiling.hpp"
#include "checks/burn/product.hpp"
#include "support/gpu.hpp"

namespace gpuvet::burn {
namespace {

class OnMatrixUnits : public test::OnGpu {
 protected:
  // Holds every element to the host's own dot product, without the checksums.
  void expect_exact(const VerifiedProduct& product, const Inputs& inputs) {
    const blas::Type type = traits_of(inputs.format).result;
    const std::size_t size = result_bytes(inputs.format);
    std::vector<std::uint8_t> bytes(product.result().size_bytes);
    device().read(product.result().buffer, 0, bytes.size(), bytes.data());
    const blas::ExactProduct host = inputs.exact_product();
    for (std::size_t index = 0; index < bytes.size() / size; ++index) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &bytes[index * size], size);
      const blas::Entry expected = host.element(index / inputs.size.columns, index % inputs.size.columns);
      ASSERT_EQ(blas::value_of(type, bits), static_cast<double>(expected.real)) << index;
    }
  }

  void expect_right_and_a_wrong_bit_found(CheckContext& context, Load& load, const ProductSize& size) {
    VerifiedProduct product(context, load, size);
    std::uint64_t planted = 0;
    for (const bool exact : {is_integer(load.format), true}) {
      const Reference reference({load.format, size, exact, 7, true}, load.summation(size));
      product.fill(reference.inputs);
      product.compute(5);
      ASSERT_TRUE(product.verify(reference)) << exact;
      if (!exact) continue;
      expect_exact(product, reference.inputs);
      cl_uint word = 0;
      device().read(product.result().buffer, 5000, 4, &word);
      word ^= 1;
      device().write(product.result().buffer, 5000, 4, &word);
      ASSERT_FALSE(product.verify(reference));
      const std::vector<Fault> faults = new_faults();
      ASSERT_EQ(faults.size(), 1);
      EXPECT_EQ(faults[0].offset, 5000);
      const auto by_unit = context.outcome().metrics.errors.by_unit;
      EXPECT_EQ(sum_of(by_unit, [](const auto& unit) { return unit.second; }), ++planted);
    }
  }
};

class OnEachPath : public OnMatrixUnits,
                   public testing::WithParamInterface<std::tuple<std::size_t, NumberFormat>> {};

TEST_P(OnEachPath, ProductsAreExactAndTilesMoveOverAllUnits) {
  const auto [index, format] = GetParam();
  const blas::MatrixPath& path = blas::matrix_paths().at(index);
  if (!path.is_offered(device().capabilities(), format))
    GTEST_SKIP() << "the GPU has no " << path.source.name;
  CheckContext& context = context_for("burn.matrix", {{"instruction", path.source.name}});
  const std::unique_ptr<Load> load = matrix_load(context, format);
  ASSERT_NE(load, nullptr);
  ASSERT_EQ(load->kernel, path.source.name);
  // Several tiles each way, and more slabs than the kernels' rings have stages.
  expect_right_and_a_wrong_bit_found(context, *load, {384, 512, 1024});

  const ProductSize large = load->sizes().at(3);
  VerifiedProduct product(context, *load, large);
  const Reference reference({format, large, true, 8});
  product.fill(reference.inputs);
  product.compute(77);
  EXPECT_EQ(context.device_context().tiles().units().size(), device().info().compute_units);
  EXPECT_TRUE(product.verify(reference));
}

INSTANTIATE_TEST_SUITE_P(MatrixUnits, OnEachPath,
                         testing::Combine(testing::Range<std::size_t>(0, blas::matrix_paths().size()),
                                          testing::Values(NumberFormat::bf16, NumberFormat::fp16,
                                                          NumberFormat::tf32, NumberFormat::int8,
                                                          NumberFormat::fp8)),
                         [](const auto& one) {
                           return fmt::format("path{}_{}", std::get<0>(one.param),
                                              traits_of(std::get<1>(one.param)).name);
                         });

TEST_F(OnMatrixUnits, TheBlasMultipliesFp64Exactly) {
  CheckContext& context = context_for("burn.fp64");
  if (!device().info().fp64 || context.device_context().routines().prepare({.type = blas::Type::d}).mma == 0)
    GTEST_SKIP() << "the GPU has no fp64 matrix instruction";
  const std::unique_ptr<Load> load = vector_load(context.device_context(), NumberFormat::fp64, true);
  expect_right_and_a_wrong_bit_found(context, *load, {256, 512, 512});
}

TEST_F(OnMatrixUnits, TheShortProductsOfTheRampAndThePulseReachEveryUnit) {
  if (!device().capabilities().has_ptx()) GTEST_SKIP() << "the GPU does not number its units";
  for (const char* name : {"burn.ramp", "burn.pulse"}) {
    CheckContext& context = context_for(name, {{"time", Seconds(1)}});
    check_named(name).run(context);
    EXPECT_EQ(context.outcome().metrics.compute_units_ran.value(), device().info().compute_units) << name;
  }
}

// Later cards keep Ampere's instruction, so they can show that its kernel is right.
TEST_F(OnMatrixUnits, AmperesFp64KernelMultipliesExactly) {
  if (device().capabilities().sm < 80) GTEST_SKIP() << "the GPU has no fp64 matrix instruction";
  constexpr std::size_t side = 256;
  std::vector<double> values(side * side);
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = static_cast<double>(index * index % 251);
  const std::size_t size_bytes = values.size() * sizeof(double);
  const cl::Buffer input = device().allocate(size_bytes);
  const cl::Buffer output = device().allocate(size_bytes);
  device().write(input, 0, size_bytes, values.data());
  const blas::Call call{.type = blas::Type::d,
                        .m = side,
                        .n = side,
                        .k = side,
                        .a = {input(), 0, side},
                        .b = {input(), 0, side},
                        .c = {output(), 0, side}};
  Capabilities ampere = device().capabilities();
  ampere.sm = 80;
  const blas::Tiling tiling = blas::tilings_for(ampere, call).front();
  ASSERT_EQ(tiling.mma, 8);
  blas::Routines(
      device().queue(), [&](const opencl::Source& source) { return device().build(source); }, &tiling)
      .enqueue(call, {});
  std::vector<double> actual(values.size());
  device().read(output, 0, size_bytes, actual.data());
  for (std::size_t index = 0; index < actual.size(); ++index) {
    double sum = 0;
    for (std::size_t term = 0; term < side; ++term)
      sum += values[index % side + term * side] * values[term + index / side * side];
    ASSERT_EQ(actual[index], sum) << index;
  }
}

}  // namespace
}  // namespace gpuvet::burn
