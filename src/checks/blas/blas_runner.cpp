#include "checks/blas/blas_runner.hpp"

#include <fmt/format.h>

#include "blas/routines.hpp"
#include "blas/tile_log.hpp"
#include "checks/blas/fill.cl.hpp"
#include "harness/wrong_product.hpp"

namespace gpuvet::blas {
namespace {

// Items for each work-item of a fill.
constexpr std::uint64_t fill_rounds = 8;

std::optional<Seconds> time_between(const cl::Event& before, const cl::Event& after) {
  if (!opencl::device_time(before, after)) return std::nullopt;
  const cl_ulong from = before.getProfilingInfo<CL_PROFILING_COMMAND_END>();
  const cl_ulong to = after.getProfilingInfo<CL_PROFILING_COMMAND_START>();
  return std::chrono::nanoseconds(to > from ? to - from : 1);
}

}  // namespace

BlasRunner::BlasRunner(CheckContext& context) : context_(context) {
  const cl::Program program = context.device().build(fill_source());
  poison_.kernel = cl::Kernel(program, "fill_poison");
  operand_.kernel = cl::Kernel(program, "fill_operand");
  stamp_ = cl::Kernel(program, "stamp");
}

void BlasRunner::prepare(const Call& call) {
  if (context_.device_context().routines().prepare(call).mma > 0)
    context_.note_detail("The buffer path multiplied with mma.sync.");
}

Storage BlasRunner::allocate(const Call& call) {
  fillings_.clear();
  return allocate_storage(context_.device(), call);
}

void BlasRunner::fill(const Stored& stored, const std::optional<Operand>& operand) {
  holds(stored, operand);
  launch_fill(fillings_.back());
}

void BlasRunner::holds(const Stored& stored, const std::optional<Operand>& operand) {
  std::erase_if(fillings_,
                [&](const Filling& earlier) { return earlier.stored.buffer() == stored.buffer(); });
  fillings_.push_back({stored, operand});
  calls_.clear();
}

void BlasRunner::launch_fill(const Filling& filling) {
  const auto& [stored, operand] = filling;
  launch_over(poison_, stored.size_bytes / sizeof(cl_uint), opencl::arguments_of(stored.buffer));
  if (!operand) return;
  const View& view = stored.view;
  launch_over(operand_, stored.rows * stored.columns,
              opencl::arguments_of(stored.buffer, cl_long{view.offset}, cl_long{view.row_step},
                                   cl_long{view.column_step}, static_cast<cl_uint>(stored.extent().length),
                                   cl_uint{stored.runs_down()}, cl_uint{view.conjugate},
                                   format_of(stored.type), operand->encoded()));
}

// `more` are the arguments after the range of items.
void BlasRunner::launch_over(Filler& filler, std::uint64_t items, const std::vector<opencl::Argument>& more) {
  const std::size_t group_size =
      context_.device().group_size(filler.kernel, 128 >> (repetition_ ? repetition_->shift : 0));
  const std::uint64_t group_items = group_size * fill_rounds;
  for (std::uint64_t first = 0; first < items;) {
    const std::uint64_t count = std::min(items - first, round_up(filler.sizer.launch_work(), 64 * kib));
    opencl::RecordedLaunch launch{filler.kernel, divide_up(count, group_items), group_size,
                                  opencl::arguments_of(cl_ulong{first}, cl_ulong{first + count})};
    launch.arguments.insert(launch.arguments.end(), more.begin(), more.end());
    filler.sizer.record(count, time_of([&] { context_.tracker().run(launch); }));
    if (repetition_) repetition_->launches.push_back(launch);
    if (!repetition_) context_.checkpoint();
    first += count;
  }
}

cl::Event BlasRunner::stamp() {
  cl::Event event;
  context_.tracker().launch(stamp_, 1, 1, 0, &event);
  return event;
}

Seconds BlasRunner::run(const Call& call) {
  launch_operations_ = sizer_.launch_work();
  latest_call_ = call;
  context_.device_context().routines().prepare(call);  // so that no build is timed
  context_.device_context().tiles().clear();
  return run_shifted(call, 0);
}

Seconds BlasRunner::run_shifted(const Call& call, std::uint32_t tile_shift) {
  calls_.emplace_back(call, tile_shift);
  return launch_call(call, tile_shift);
}

// Each batch is timed alone, so that our waits between batches do not count against the device.
Seconds BlasRunner::launch_call(const Call& call, std::uint32_t tile_shift) {
  opencl::LaunchTracker& tracker = context_.tracker();
  Seconds total{0};
  std::uint64_t queued = 0;
  Seconds opened = monotonic_now();
  cl::Event opening = stamp();
  const auto close_batch = [&] {
    const cl::Event closing = stamp();
    tracker.confirm();
    const Seconds time = time_between(opening, closing).value_or(monotonic_now() - opened);
    if (queued > 0) sizer_.record(std::exchange(queued, 0), time);
    total += time;
    if (!repetition_) context_.checkpoint();
  };
  const auto after_launch = [&](double operations) {
    queued += static_cast<std::uint64_t>(operations);
    if (queued < sizer_.batch_work() && !tracker.nearly_full()) return;
    close_batch();
    opened = monotonic_now();
    opening = stamp();
  };
  Controls controls{.tracker = &tracker,
                    .tile_shift = tile_shift,
                    .launch_operations = static_cast<double>(launch_operations_),
                    .after_launch = after_launch};
  // An element of a solve depends on the tiles above it, so no one unit can be blamed for it.
  if (call.routine != Routine::trsm || repetition_) controls.tiles = &context_.device_context().tiles();
  if (repetition_) {
    controls.halvings = repetition_->shift;
    controls.recording = &repetition_->launches;
  }
  context_.device_context().routines().enqueue(call, controls);
  close_batch();
  return total;
}

opencl::Recording BlasRunner::repeat(std::uint32_t shift) {
  repetition_ = Repetition{shift};
  for (const Filling& filling : fillings_) launch_fill(filling);
  for (const auto& [call, first_shift] : calls_) {
    context_.device_context().tiles().clear();
    launch_call(call, first_shift + shift);
  }
  return std::exchange(repetition_, std::nullopt)->launches;
}

Agreement BlasRunner::compare_units_on(const Stored& result, bool is_widespread) {
  return compare_units(
      context_, {.result = result.buffer,
                 .buffers = transformed(fillings_, [](const Filling& one) { return one.stored.buffer; }),
                 .scratch_bytes = context_.device_context().routines().scratch_bytes(latest_call_),
                 .is_widespread = is_widespread,
                 .compute_again = [&](std::uint32_t shift) { repeat(shift); }});
}

void BlasRunner::offer_reproducer(Reproducer reproducer) {
  if (!context_.wants_reproducer()) return;
  reproducer.launches = repeat(0);
  context_.offer(reproducer);
}

opencl::Source fill_source() {
  return {"matrix fill", opencl::LaunchTracker::with_receipts(with_operands(embedded::fill_cl)),
          fmt::format("-DPOISON={:#x}U -DROUNDS={}", poison_word, fill_rounds)};
}

}  // namespace gpuvet::blas
