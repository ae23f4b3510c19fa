#include <gmock/gmock.h>

#include "blas/oracle.hpp"
#include "blas/routines.hpp"
#include "blas/tiling.hpp"

namespace gpuvet::blas {
namespace {

constexpr std::array routines{Routine::gemm, Routine::trmm, Routine::trsm};

template <class Element>
struct AgainstOpenBlas : testing::Test, Oracle<Element> {
  void on_every_path(Call call) {
    for (const auto& [path, matrix_units] :
         {std::pair{Path::buffer, true}, {Path::buffer, false}, {Path::image, true}}) {
      if (!matrix_units && !this->device.capabilities().has_ptx()) continue;
      call.path = path;
      call.matrix_units = matrix_units;
      ASSERT_TRUE(this->agrees(call));
    }
  }

  Call sized(Call call, std::size_t m, std::size_t n, std::size_t k) {
    call.m = m;
    call.n = n;
    call.k = k;
    call.alpha = this->number();
    call.beta = call.routine == Routine::gemm ? this->number() : 0;
    return call;
  }
};

using Elements = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(AgainstOpenBlas, Elements);

TYPED_TEST(AgainstOpenBlas, EveryCombinationOfOptions) {
  for (const Routine routine : routines) {
    for (std::uint64_t number = 0; number < (routine == Routine::gemm ? 18 : 48); ++number) {
      const Call call = combination(routine, number);
      const bool left = call.side == Side::left;
      this->on_every_path(this->sized(call, left ? 133 : 19, left ? 19 : 133, 37));
    }
  }
}

TYPED_TEST(AgainstOpenBlas, SeededShapes) {
  for (int round = 0; round < 30; ++round) {
    const auto size = [&] { return this->rng.below(this->rng.below(2) == 0 ? 12 : 300); };
    const std::array sizes{size(), size(), size()};
    this->on_every_path(
        this->sized(combination(routines.at(round % 3), this->rng.next()), sizes[0], sizes[1], sizes[2]));
  }
}

// These are read without packing, and written in vectors.
TYPED_TEST(AgainstOpenBlas, AlignedMatricesOfWholeTiles) {
  this->alignment = 4;
  for (const Routine routine : routines) {
    for (std::uint64_t number = 0; number < 18; number += routine == Routine::gemm ? 1 : 5) {
      ASSERT_TRUE(this->agrees(this->sized(combination(routine, number), 256, 128, 32)));
    }
  }
}

TYPED_TEST(AgainstOpenBlas, ZeroSizesAndScalarsReadNothing) {
  for (const Routine routine : routines) {
    for (int zeros = 1; zeros < 32; ++zeros) {
      Call call =
          this->sized(combination(routine, zeros), zeros & 1 ? 0 : 5, zeros & 2 ? 0 : 6, zeros & 4 ? 0 : 7);
      if (zeros & 8) call.alpha = 0;
      if (zeros & 16) call.beta = 0;
      this->on_every_path(call);
    }
  }
}

// The scratch limit is 8,192 real numbers, or less.
TYPED_TEST(AgainstOpenBlas, ProductsBeyondTheScratchLimit) {
  for (const auto& [m, n, k] : {std::array{8300, 3, 5}, {3, 8300, 5}, {3, 5, 8300}}) {
    this->on_every_path(this->sized(combination(Routine::gemm, this->rng.next()), m, n, k));
  }
}

TEST(Routines, TrianglesAreTiledPastSmallImageLimits) {
  const test::Outcome outcome = test::Child({"/proc/" + std::to_string(::getpid()) + "/exe",
                                             "--gtest_filter=AgainstOpenBlas/2.SeededShapes"},
                                            test::with_faults("limits:image=256,group=16"))
                                    .wait();
  EXPECT_THAT(outcome.out, testing::HasSubstr("[  PASSED  ] 1 test"));
}

struct Integers : testing::Test {
  static constexpr std::size_t m = 150, n = 131, k = 37;
  opencl::Device device = test::open_test_device();
  std::vector<std::uint32_t> values = [] {
    std::vector<std::uint32_t> words(m * n);
    std::generate(words.begin(), words.end(), [rng = Rng(3)]() mutable { return rng.word(); });
    return words;
  }();
  cl::Buffer input{device.context(), CL_MEM_COPY_HOST_PTR, 4 * m* n, values.data()};
  cl::Buffer output{device.context(), CL_MEM_COPY_HOST_PTR, 4 * m* n, values.data()};
  Call call{.type = Type::i,
            .m = m,
            .n = n,
            .k = k,
            .alpha = -3,
            .beta = 5,
            .a = {input(), 0, m},
            .b = {input(), 1, k},
            .c = {output(), 0, m}};

  void enqueue(Blas& blas, Options options = {}) const {
    blas.gemm<std::int32_t>(call.layout, call.transpose_a, call.transpose_b, call.m, call.n, call.k, -3,
                            call.a, call.b, 5, call.c, options);
  }

  void expect_wrapped_product() {
    std::vector<std::uint32_t> actual(m * n);
    device.read(output, 0, 4 * m * n, actual.data());
    for (std::size_t index = 0; index < m * n; ++index) {
      std::uint32_t sum = 0;
      for (std::size_t term = 0; term < k; ++term)
        sum += values[index % m + term * m] * values[1 + term + index / m * k];
      ASSERT_EQ(actual[index], 5 * values[index] - 3 * sum) << index;
    }
  }
};

TEST_F(Integers, TheCallReturnsBeforeTheWorkRunsEvenOnAnOutOfOrderQueue) {
  const cl::CommandQueue queue(device.context(), device.handle(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Blas blas(queue());
  cl::UserEvent gate(device.context());
  const std::vector<cl::Event> gates{gate};
  queue.enqueueBarrierWithWaitList(&gates);
  cl::Event done;
  enqueue(blas, {.done = &done()});
  EXPECT_NE(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
  gate.setStatus(CL_COMPLETE);
  done.wait();
  expect_wrapped_product();
}

TEST_F(Integers, TheLargeGpuTileWithShiftedAndDividedLaunchesGivesTheSameResult) {
  const Tiling tiling{128, 128, 8, 8, 8};
  Routines large(
      device.queue(), [&](const opencl::Source& source) { return device.build(source); }, &tiling);
  opencl::LaunchTracker tracker(device);
  int launches = 0;
  large.enqueue(call, {&tracker, 3, 1, [&](double) { ++launches; }});
  tracker.confirm();
  EXPECT_EQ(launches, 2 + 4);
  expect_wrapped_product();
}

TEST_F(Integers, ARingOfSlabsGivesTheSameResult) {
  const Tiling tiling{.tile_m = 32, .tile_n = 32, .work_m = 4, .work_n = 4, .depth = 8, .stages = 4};
  Routines(
      device.queue(), [&](const opencl::Source& source) { return device.build(source); }, &tiling)
      .enqueue(call, {});
  expect_wrapped_product();
}

TEST_F(Integers, BadArgumentsAreRefusedByName) {
  Blas blas(device.queue()());
  const cl::Context other(device.handle());
  const cl::Buffer foreign(other, CL_MEM_READ_WRITE, 4 * m * n);
  const cl::Buffer read_only(device.context(), CL_MEM_READ_ONLY, 4 * m * n);
  const std::vector<std::pair<std::string, std::function<void()>>> mistakes{
      {"a.leading is 149", [&] { call.a.leading = m - 1; }},
      {"b.buffer is null", [&] { call.b.buffer = nullptr; }},
      {"b.buffer belongs to another context", [&] { call.b.buffer = foreign(); }},
      {"c.buffer is read-only", [&] { call.c.buffer = read_only(); }},
      {"c.buffer holds 19650 elements", [&] { call.c.offset = 1; }},
      {"a.buffer holds", [&] { call.a.leading = SIZE_MAX / 2 + 1; }},
      {"n is negative", [&] { call.n = SIZE_MAX; }},
      {"layout is not", [&] { call.layout = Layout{101}; }}};
  const Call good = call;
  for (const auto& [message, make] : mistakes) {
    make();
    EXPECT_THAT([&] { enqueue(blas); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("igemm: " + message)));
    call = good;
  }
  enqueue(blas);
  expect_wrapped_product();
}

}  // namespace
}  // namespace gpuvet::blas
