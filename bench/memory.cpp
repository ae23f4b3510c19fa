// The production sweeps beside bare kernels, in GB/s over the default region. --tune tries other geometries.
#include "harness/memory.hpp"

#include "checks/catalog.hpp"
#include "harness.hpp"

namespace gpuvet::bench {
namespace {

using memory::Operation;
using memory::Order;
using memory::Pattern;

constexpr const char* bare_source = R"(
__kernel void bare_write(__global uint4* memory, uint word) {
  const size_t first = get_group_id(0) * get_local_size(0) * VECTORS + get_local_id(0);
  for (int step = 0; step < VECTORS; ++step) memory[first + step * get_local_size(0)] = (uint4)(word);
}
__kernel void bare_read(__global uint4* memory, uint word) {
  const size_t first = get_group_id(0) * get_local_size(0) * VECTORS + get_local_id(0);
  uint4 sum = 0;
  for (int step = 0; step < VECTORS; ++step) sum |= memory[first + step * get_local_size(0)] ^ word;
  if (sum.x | sum.y | sum.z | sum.w) memory[first] = sum;
}
__kernel void bare_rewrite(__global uint4* memory, uint word) {
  const size_t first = get_group_id(0) * get_local_size(0) * VECTORS + get_local_id(0);
  uint4 held[VECTORS];
  for (int step = 0; step < VECTORS; ++step) held[step] = memory[first + step * get_local_size(0)];
  for (int step = 0; step < VECTORS; ++step) memory[first + step * get_local_size(0)] = held[step] ^ word;
})";

double gigabytes_per_second(std::uint64_t bytes, Seconds time) {
  return static_cast<double>(bytes) / time.count() / 1e9;
}

// The best of several shapes, with one launch for each buffer and a blocking wait.
void measure_bare(opencl::Device& device, const memory::Spans& spans, bool tuning) {
  std::map<std::string, double> best;
  for (const std::size_t vectors : {1, 2, 4, 8}) {
    const cl::Program program = device.build({"bare", bare_source, fmt::format("-DVECTORS={}", vectors)});
    for (const auto& [name, traffic] :
         {std::pair{"bare_write", 1U}, {"bare_read", 1U}, {"bare_rewrite", 2U}}) {
      cl::Kernel kernel(program, name);
      for (const std::size_t group_size : {128, 256, 512}) {
        const Seconds time = median_time(3, [&] {
          for (const memory::Span& span : spans) {
            opencl::set_arguments(kernel, span.buffer, cl_uint{0x5a3c96e1});
            device.queue().enqueueNDRangeKernel(kernel, cl::NullRange, span.size_bytes / 16 / vectors,
                                                device.group_size(kernel, group_size));
          }
          device.queue().finish();
        });
        const double rate = gigabytes_per_second(traffic * total_bytes(spans), time);
        if (tuning) fmt::print("# {} {} x {}: {:.0f}\n", name, group_size, vectors, rate);
        best[name] = std::max(best[name], rate);
      }
    }
  }
  for (const auto& [name, rate] : best) print_figure(name, rate);
}

// As a check runs them: with receipts, records, cache flushes and sleeping waits.
void measure_production(CheckContext& context) {
  const std::uint64_t bytes = context.device_context().region().size_bytes();
  const auto measure = [&](const std::string& name, std::uint64_t traffic, const memory::Sweeps& sweeps) {
    memory::Memory memory = context.memory();
    print_figure(name, gigabytes_per_second(traffic * bytes, median_time(5, [&] { memory.run(sweeps); })));
  };
  for (const auto& [kind, p] :
       {std::pair{"constant", Pattern::constant(0x5a3c96e1)}, {"random", Pattern::random(1)}}) {
    measure(fmt::format("write_{}", kind), 1, {{.write = p}});
    measure(fmt::format("verify_{}", kind), 1, {{.expect = p}});
    measure(fmt::format("rewrite_{}", kind), 4, {{.expect = p, .write = ~p}, {.expect = ~p, .write = p}});
    measure(
        fmt::format("ordered_rewrite_{}", kind), 4,
        {{.order = Order::up, .expect = p, .write = ~p}, {.order = Order::down, .expect = ~p, .write = p}});
  }
  if (context.failed()) throw std::runtime_error("a sweep found wrong data");

  // Half the bits of every word are wrong.
  measure("verify_all_wrong", 1, {{.expect = Pattern::random(2)}});
  measure("rewrite_all_wrong", 4,
          {{.expect = Pattern::random(3), .write = ~Pattern::random(3)},
           {.expect = Pattern::random(2), .write = ~Pattern::random(2)}});
  context.memory().run({{.write = Pattern::own_address()}});
  const Tally tally = context.device_context()
                          .region()
                          .sweeper()
                          .run({Operation::verify, ~Pattern::own_address()}, context.memory().spans())
                          .tally;
  if (tally.words != bytes / 4 || tally.bits() != bytes * 8)
    throw std::runtime_error("the totals are not exact");
  print_figure("wrong_bits_counted_exactly", static_cast<double>(tally.bits()));
}

void tune(DeviceContext& device_context) {
  const memory::Spans& spans = device_context.region().spans();
  const Pattern p = Pattern::random(1);
  fmt::print("# group rounds: write verify rewrite; rewrite in slices of 512 MiB\n");
  for (const std::size_t group_size : {64, 128, 256, 512}) {
    for (const cl_uint rounds : {1, 2, 4, 8}) {
      memory::Sweeper sweeper(device_context.device(), device_context.tracker(),
                              {group_size, rounds, rounds, rounds, group_size});
      Pattern held = p;
      const auto rate = [&](Operation operation, std::uint64_t slice_bytes = memory::longest_slice_bytes) {
        const Seconds time = median_time(3, [&] {
          sweeper.run({.operation = operation, .pattern = held, .slice_bytes = slice_bytes}, spans);
          if (operation == Operation::invert) held = ~held;
        });
        return gigabytes_per_second(total_bytes(spans) * (operation == Operation::invert ? 2 : 1), time);
      };
      const std::array rates{rate(Operation::write), rate(Operation::verify), rate(Operation::invert),
                             rate(Operation::invert, 512 * mib)};
      fmt::print("# {:3} {}: {:.0f}\n", group_size, rounds, fmt::join(rates, " "));
    }
  }
}

void run(bool tuning) {
  opencl::Device device = open_first_device();
  DeviceContext device_context(device, {}, [](const EventBody&) {});
  const Step step{.check = "memory.march"};
  const Plan plan;
  CheckContext context(
      device_context,
      {.check = check_named(step.check), .step = step, .plan = plan, .should_stop = [] { return false; }});
  measure_bare(device, device_context.region().spans(), tuning);
  if (tuning) tune(device_context);
  measure_production(context);
}

}  // namespace
}  // namespace gpuvet::bench

int main(int argc, char** argv) {
  return gpuvet::bench::guarded(
      [&] { gpuvet::bench::run(argc > 1 && std::string_view(argv[1]) == "--tune"); });
}
