// Finds cells that lose their data when a neighbouring row is opened again and again. Which addresses share a
// bank is not known, so many strides are tried, and all of memory is verified afterwards.
#include <bit>

#include "base/seed.hpp"
#include "checks/memory/hammer.cl.hpp"
#include "harness/memory.hpp"

namespace gpuvet::memory {
namespace {

constexpr std::uint64_t hammered_line_bytes = 128;
constexpr std::uint64_t least_stride_bytes = 4 * kib;
constexpr std::uint64_t stride_count = 15;  // each twice the last, up to 64 MiB

bool drops_lines(const opencl::Device& device) { return device.capabilities().sm >= 80; }

opencl::Source hammer_source(const opencl::Device& device) {
  return {"hammer", with_tally(embedded::hammer_cl), drops_lines(device) ? "-DDROPS_LINES" : ""};
}

class Hammer {
 public:
  explicit Hammer(CheckContext& context)
      : context_(context),
        program_(context.device().build(hammer_source(context.device()))),
        read_(program_, "hammer_read"),
        restore_(program_, "hammer_restore"),
        group_size_(
            std::min(context.device().group_size(read_, 32), context.device().group_size(restore_, 32))),
        sizer_(16, context.device().pacer().launch_time()) {}

  // `span` holds `pattern`, before and after. Its size is a power of two.
  void strike(const Span& span, const Pattern& pattern, std::uint64_t stride_bytes, cl_uint key) {
    const std::uint64_t lines = span.size_bytes / hammered_line_bytes;
    const std::uint64_t groups = divide_up(std::min(context_.count("lines"), lines), group_size_);
    const auto launch = [&](cl::Kernel& kernel, const auto&... more) {
      opencl::set_arguments(
          kernel, span.buffer, cl_ulong{span.offset / sizeof(cl_uint4)}, static_cast<cl_uint>(lines),
          static_cast<cl_uint>(std::min(stride_bytes / hammered_line_bytes, lines / 32)), key, more...);
      context_.tracker().launch(kernel, groups, group_size_);
    };
    context_.repeat_for(context_.time("time"), [&](std::uint64_t) {
      const auto reads = static_cast<cl_uint>(std::min<std::uint64_t>(sizer_.launch_work(), UINT32_MAX));
      const Seconds start = monotonic_now();
      launch(read_, reads, cl_uint{0});
      context_.tracker().confirm();
      const Seconds time = monotonic_now() - start;
      sizer_.record(reads, time);
      reads_of_a_line_ += reads;
      reads_ += static_cast<double>(reads * groups * group_size_);
      time_ += time;
    });
    launch(restore_, cl_ulong{span.pattern_offset / 4}, pattern.encode(0));
    context_.tracker().confirm();
    context_.metrics().listed["line_reads_per_second"] = reads_of_a_line_ / time_.count();
    context_.metrics().listed["reads_per_second"] = reads_ / time_.count();
  }

 private:
  CheckContext& context_;
  cl::Program program_;
  cl::Kernel read_;
  cl::Kernel restore_;
  std::size_t group_size_;
  opencl::LaunchSizer sizer_;
  double reads_ = 0;
  double reads_of_a_line_ = 0;
  Seconds time_{0};
};

// The largest power of two that fits in a span, which is drawn by its size.
Span choose_target(const Spans& spans, Rng& rng) {
  const std::uint64_t place = rng.below(total_bytes(spans));
  std::uint64_t passed = 0;
  const Span& span =
      *std::ranges::find_if(spans, [&](const Span& next) { return (passed += next.size_bytes) > place; });
  const std::uint64_t size = std::bit_floor(span.size_bytes);
  return span.part(rng.below((span.size_bytes - size) / block_bytes + 1) * block_bytes, size);
}

void hammer_rows(CheckContext& context) {
  if (!drops_lines(context.device())) {
    context.note("This device cannot be made to read past its caches, so they may have taken the hammering.");
  }
  Hammer hammer(context);
  context.rounds("rounds", [&](std::uint64_t round) {
    const Pattern pattern = Pattern::random(context.seed(round));
    Rng rng(derive_seed(context.seed(round), 1));
    Memory memory = context.memory();
    context.within(0, 0.05, [&] { memory.run({{.write = pattern}}); });
    context.device_context().region().flush_caches();
    context.within(0.05, 0.95, [&] {
      context.each(stride_count, [&](std::uint64_t step) {
        const Span target = choose_target(memory.spans(), rng);
        hammer.strike(target, pattern, least_stride_bytes << step, rng.word());
      });
    });
    // A new Memory flushes the caches before it reads.
    context.within(0.95, 1, [&] { context.memory().run({{.expect = pattern}}); });
  });
}

}  // namespace

Check hammer_check() {
  return {
      .name = "memory.hammer",
      .summary = "uncached reads of a few lines at 15 strides, then a check of all the memory around them",
      .needs = {.whole_device = true},
      .traits = {.offsets = Offsets::of_cell, .wait = Wait::incidental},
      .levels = from_standard,
      .seconds = {0.3, 7, 110},
      .parameters = {Parameter::count("rounds", "sets of all strides, each at other places", {1, 4, 60}),
                     Parameter::time("time", "how long each stride is hammered", {0.005, 0.1, 0.1}),
                     Parameter::count("lines", "how many are hammered at once", {1024, 8192, 8192}, 1,
                                      1 << 20)},
      .run = hammer_rows,
      .programs = [](const opencl::Device& device, Level /*level*/) {
        return std::vector{sweep_source(), hammer_source(device)};
      }};
}

}  // namespace gpuvet::memory
