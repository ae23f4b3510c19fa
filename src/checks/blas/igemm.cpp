// Full-range int32 matrices from the host, multiplied on both sides and compared element by element.
#include "blas/routines.hpp"
#include "checks/blas/exact.hpp"
#include "checks/blas/shapes.hpp"
#include "checks/blas/sizing.hpp"

namespace gpuvet::blas {
namespace {

// Square and column-major. Unsigned arithmetic wraps as the device's does.
using Integers = std::vector<std::uint32_t>;

Integers integers_of(const Operand& operand) {
  const Entries entries(operand);
  Integers words(operand.rows * operand.columns);
  for (std::size_t index = 0; index < words.size(); ++index) {
    words[index] = static_cast<std::uint32_t>(entries.at(index % operand.rows, index / operand.rows).real);
  }
  return words;
}

// A strip of A's rows is packed so that it stays in the cache, and its fixed height lets the compiler use
// vectors.
Integers host_product(const CheckContext& context, const Integers& a, const Integers& b, std::size_t size) {
  constexpr std::size_t height = 64;
  using Strip = std::array<std::uint32_t, height>;
  Integers c(size * size);
  std::vector<Strip> packed(size);
  for (std::size_t top = 0; top < size; top += height) {
    context.checkpoint();
    const std::size_t rows = std::min(height, size - top);
    for (std::size_t inner = 0; inner < size; ++inner) {
      std::copy_n(&a[inner * size + top], rows, packed[inner].begin());
    }
    for (std::size_t column = 0; column < size; ++column) {
      Strip sums{};
      for (std::size_t inner = 0; inner < size; ++inner) {
        const std::uint32_t factor = b[column * size + inner];
        for (std::size_t row = 0; row < height; ++row) sums[row] += packed[inner][row] * factor;
      }
      std::copy_n(sums.begin(), rows, &c[column * size + top]);
    }
  }
  return c;
}

struct IntegerTimes {
  Seconds device{0};
  Seconds transfers{0};
  Seconds host{0};
};

// Adds to `times`, and returns whether the result was right.
bool multiply_integers(BlasRunner& runner, const Storage& storage, std::uint64_t seed, IntegerTimes& times) {
  CheckContext& context = runner.context();
  const Call& call = storage.call;
  ProductOperands product = operands_of(call, seed);
  product.a.values = product.b.values = Values::wrapping;
  product.a.bits = product.b.bits = 31;
  Integers a;
  Integers b;
  Integers expected;
  context.on_host([&] {
    a = integers_of(product.a);
    b = integers_of(product.b);
    times.host += time_of([&] { expected = host_product(context, a, b, call.m); });
  });
  Integers actual(expected.size());
  const std::uint64_t size_bytes = 4 * actual.size();
  for (const Stored* stored : {&storage.a, &storage.b, &storage.c}) runner.fill(*stored, std::nullopt);
  times.transfers += time_of([&] {
    for (const Stored* input : {&storage.a, &storage.b}) {
      context.device().write(input->buffer, 4 * input->matrix.offset, size_bytes,
                             (input->name == 'A' ? a : b).data());
    }
    context.device().finish();
  });
  runner.holds(storage.a, product.a);
  runner.holds(storage.b, product.b);
  times.device += runner.run(call);
  times.transfers +=
      time_of([&] { context.device().read(storage.c.buffer, 4 * call.c.offset, size_bytes, actual.data()); });

  Faults faults(runner, storage.c);
  for (std::size_t index = 0; index < actual.size(); ++index) {
    if (actual[index] != expected[index])
      faults.add_part(call.c.offset + index, 0, expected[index], actual[index]);
  }
  Reader guards(context, storage.c, &faults);
  while (guards.next() != nullptr) continue;
  context.verified(storage.c.size_bytes);
  return !faults.report();
}

void check_igemm(CheckContext& context) {
  const Call base{.type = Type::i};
  BlasRunner runner(context);
  runner.prepare(base);
  const MatrixBudget budget(context);
  const std::size_t size =
      budget.fitting_size([&](std::size_t one) { return budget.holds(plain_call(base, one)); });
  context.adapt("size", size);
  context.metrics().size = static_cast<double>(size);
  size_for_time(runner, base, size, opencl::launch_aim);  // only to size the launches
  // So that no timed run pays for the scratch memory.
  ExactCase(runner, plain_call(base, size), context.seed()).run(base.path);

  const std::uint64_t runs = context.count("runs");
  IntegerTimes times;
  bool right = true;
  context.each(runs, [&](std::uint64_t run) {
    right =
        multiply_integers(runner, runner.allocate(plain_call(base, size)), context.seed(run), times) && right;
  });
  if (!right) return;
  const auto mean = [&](Seconds total) { return total.count() / static_cast<double>(runs); };
  context.metrics().runs = static_cast<double>(runs);
  context.metrics().device_seconds = mean(times.device);
  context.metrics().with_transfers_seconds = mean(times.device + times.transfers);
  context.metrics().host_seconds = mean(times.host);
  context.metrics().flops_per_second = operations_of(plain_call(base, size)) / mean(times.device);
}

}  // namespace

Check igemm_check() {
  return {.name = "blas.igemm",
          .summary = "int32 matrix products against the host's, timed with and without transfers",
          .traits = {.benchmark = Benchmark::also},
          .levels = from_standard,
          .seconds = {2, 2, 2},
          .parameters = {Parameter::count("size", "the side of the matrices", {1024, 1024, 1024}, 1, 4096),
                         Parameter::count("runs", "products, each of new matrices", {5, 2, 5})},
          .run = check_igemm,
          .programs = [](const opencl::Device& device, Level /*level*/) {
            return Routines::first_sources(device.capabilities(), {.type = Type::i});
          }};
}

}  // namespace gpuvet::blas
