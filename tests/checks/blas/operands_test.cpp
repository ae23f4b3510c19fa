// The operands' promises, and the verifier on results that no faulty launch can be made to give.
#include <gmock/gmock.h>

#include "checks/blas/exact.hpp"
#include "checks/blas/rounded.hpp"
#include "checks/blas/shapes.hpp"
#include "support/device.hpp"

namespace gpuvet::blas {
namespace {

// A check context in the test's own process.
struct TestContext {
  opencl::Device device = test::open_test_device();
  DeviceContext device_context{device, {}, [](const EventBody&) {}};
  Check check{.name = "test"};
  Step step;
  Plan plan;
  bool stopping = false;
  CheckContext context{device_context, {check, step, plan, 0, std::nullopt, [this] { return stopping; }}};
};

TEST(MatrixOperands, EveryShapeOfTheLargestSizeHasAnExactProduct) {
  for (const Call& base : all_routines()) {
    for (const CaseShape& shape : all_shapes(largest_size)) {
      for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const Call call = shaped_call(base, shape, seed);
        const ProductOperands product = exact_operands(call, seed);
        const double depth = static_cast<double>(product.a.columns * parts_of(call.type));
        const double most = std::ldexp(weight_of(call.alpha) * depth, product.a.bits + product.b.bits) +
                            (product.c ? std::ldexp(weight_of(call.beta), product.c->bits) : 0);
        const double limit = std::ldexp(1, precision_of(call.type));
        EXPECT_LE(most, limit);
        EXPECT_GT(most, limit / 8) << "the mantissa is not used";
        EXPECT_GE(std::min(product.a.bits, product.b.bits), 1);
      }
    }
  }
}

TEST(MatrixOperands, ADominantRowAddsUpToLessThanHalfOfItsDiagonal) {
  const Entries entries({.seed = 7,
                         .rows = 256,
                         .columns = 256,
                         .complex = true,
                         .structure = Structure::dominant,
                         .values = Values::full,
                         .bits = 23});
  double rest = 0;
  for (std::size_t column = 0; column < 255; ++column) rest += weight_of(entries.at(255, column).value());
  EXPECT_LT(rest, 0.5);
  EXPECT_GE(std::abs(entries.at(255, 255).value()), 1);
}

TEST(MatrixOperands, ASampleIsEveryElementOfASmallResultAndSpreadOverALargeOne) {
  const auto sample = [](std::size_t size) {
    return choose_sample(operands_of(plain_call({}, size), 1), 1 << 21, 1);
  };
  EXPECT_EQ(sample(100).rows.size() * sample(100).columns.size(), 100U * 100);
  const Sample large = sample(1024);
  EXPECT_LE(large.rows.size() * large.columns.size(), 2048U);
  for (std::size_t tile = 0; tile < 16; ++tile) {
    const auto inside =
        testing::Contains(testing::AllOf(testing::Ge(64 * tile), testing::Lt(64 * tile + 64)));
    EXPECT_THAT(large.rows, inside);
    EXPECT_THAT(large.columns, inside);
  }
}

TEST(MatrixChecksums, MinusZeroEqualsZeroButTheSmallestNumberDoesNot) {
  TestContext test;
  BlasRunner runner(test.context);
  const Call call = plain_call({.alpha = 0}, 8);
  const Stored result = allocate_storage(test.device, call).c;
  Checksums checksums(exact_operands(call, 1), 1);
  runner.fill(result, std::nullopt);
  for (const std::uint32_t word : {0x80000000U, 0x80000001U}) {
    const std::vector<std::uint32_t> words(64, word);
    test.device.write(result.buffer, 4 * call.c.offset, 4 * words.size(), words.data());
    EXPECT_EQ(checksums.verify(runner, result), word == 0x80000000U);
  }
}

TEST(MatrixChecksums, OneProductServesThreeTypes) {
  TestContext test;
  BlasRunner runner(test.context);
  const ProductOperands product = exact_operands(plain_call({}, 50), 1);
  Checksums checksums(product, 1);
  for (const Type type : {Type::s, Type::d, Type::i}) {
    const Storage storage = allocate_storage(test.device, plain_call({.type = type}, 50));
    runner.fill(storage.a, product.a);
    runner.fill(storage.b, product.b);
    runner.fill(storage.c, std::nullopt);
    runner.run(storage.call);
    EXPECT_TRUE(checksums.verify(runner, storage.c));
  }
}

TEST(MatrixReader, SeesEveryElementAndGuardOfAMatrixOfSeveralChunks) {
  TestContext test;
  BlasRunner runner(test.context);
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Side side : {Side::left, Side::right}) {
      const Call call = laid_out(
          {.routine = Routine::trmm, .type = Type::z, .side = side, .triangle = triangle, .m = 600, .n = 500},
          Rng(1));
      const Stored stored = allocate_storage(test.device, call).b;
      const Operand operand = exact_operands(call, 1).b;
      runner.fill(stored, operand);
      const std::uint32_t zero = 0;
      test.device.write(stored.buffer, 16 * (call.b.offset + 400 * call.b.leading) - 4, 4, &zero);
      const Entries entries(operand);
      Faults guards(runner, stored);
      Faults elements(runner, stored);
      std::size_t seen = 0;
      compare_elements({test.context, stored, &guards}, stored, elements,
                       [&](std::size_t row, std::size_t column) {
                         ++seen;
                         return entries.at(row, column).value();
                       });
      EXPECT_EQ(seen, 600U * 500);
      EXPECT_FALSE(elements.report());
      EXPECT_TRUE(guards.report());
    }
  }
}

TEST(MatrixReader, AWrongWordThatWasReadIsReportedThoughTheRunIsEnding) {
  TestContext test;
  BlasRunner runner(test.context);
  const Call call = plain_call({}, 1024);
  const Stored stored = allocate_storage(test.device, call).a;
  runner.fill(stored, exact_operands(call, 1).a);
  Faults faults(runner, stored);
  compare_elements({test.context, stored, &faults}, stored, faults, [&](std::size_t, std::size_t) {
    // The first element is wrong, since none is zero, and the run ends before the next chunk.
    return std::exchange(test.stopping, true) ? std::nullopt : std::optional(Scalar(0));
  });
  EXPECT_TRUE(faults.report());
}

}  // namespace
}  // namespace gpuvet::blas
