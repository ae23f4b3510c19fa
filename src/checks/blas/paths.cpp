// Times a routine on buffers and on images, at a size where a call is long enough to be worth comparing.
#include <fmt/format.h>

#include <cmath>

#include "analysis/causes.hpp"
#include "checks/blas/exact.hpp"
#include "checks/blas/shapes.hpp"
#include "checks/blas/sizing.hpp"

namespace gpuvet::blas {
namespace {

struct PathTimes {
  std::size_t size = 0;
  Seconds buffer{0};
  std::optional<Seconds> image;

  [[nodiscard]] double speedup() const { return image ? buffer / *image : 0; }
};

// The window of time is that of a call on buffers.
class PathBenchmark {
 public:
  PathBenchmark(CheckContext& context, const Call& base) : context_(context), base_(base) {}

  void run() {
    prepare();
    bool warm = false;
    for (std::size_t size = std::min<std::size_t>(std::max(context_.count("smallest"), step_), largest_);;) {
      ExactCase exact_case(runner_, plain_call(base_, size), context_.seed(size));
      Seconds time = best_time(exact_case, Path::buffer, warm ? 1 : 2);
      context_.progress(time / (gated() ? longest_ : shortest_));
      // Near the gate, one call on each path says too little.
      const bool promising = gated() && time >= shortest_ &&
                             time / best_time(exact_case, Path::image, warm ? 1 : 2) >= 0.9 * required_;
      if (wrong_ || promising || ending(size, time)) {
        const std::optional<PathTimes> times = measure(exact_case, size);
        if (!times) return;
        time = times->buffer;
        if (gated() && meets_gate(*times)) return conclude(*times, GrowthEnd::gate);
        if (const std::optional<GrowthEnd> why = ending(size, time)) return conclude(*times, *why);
      }
      warm = time >= shortest_;
      size = next_size(size, time);
    }
  }

 private:
  [[nodiscard]] bool gated() const { return required_ > 0 && images_; }
  [[nodiscard]] bool in_window(Seconds time) const { return time >= shortest_ && time <= longest_; }
  [[nodiscard]] bool meets_gate(const PathTimes& times) const {
    return in_window(times.buffer) && times.speedup() >= required_;
  }

  Seconds best_time(ExactCase& exact_case, Path path, std::uint64_t runs) {
    Seconds best = Seconds::max();
    for (std::uint64_t run = 0; run < runs; ++run) {
      const auto [time, right] = exact_case.run(path);
      best = std::min(best, time);
      wrong_ = wrong_ || !right;
    }
    return best;
  }

  void prepare() {
    runner_.prepare(base_);
    if (images_) runner_.prepare({.routine = base_.routine, .type = base_.type, .path = Path::image});
    const MatrixBudget budget(context_);
    largest_ = budget.largest(context_.count("largest"), step_, [&](std::size_t size) {
      return budget.holds(plain_call(base_, size), 1, images_);
    });
    size_for_time(runner_, base_, std::min<std::size_t>(context_.count("smallest"), largest_),
                  opencl::launch_aim);
  }

  // Below the window it leaps to where the window should begin. Inside, it takes every step.
  [[nodiscard]] std::size_t next_size(std::size_t size, Seconds time) const {
    const double growth = std::min(std::cbrt(shortest_ / time), 2.0);
    const std::size_t aim = round_up(static_cast<std::size_t>(static_cast<double>(size) * growth), step_);
    return std::min<std::size_t>(std::max(aim, round_down(size, step_) + step_), largest_);
  }

  // Why the size stops here, if it does.
  [[nodiscard]] std::optional<GrowthEnd> ending(std::size_t size, Seconds time) const {
    const double growth = static_cast<double>(size + step_) / static_cast<double>(size);
    if (time >= shortest_ && (!gated() || time * std::pow(growth, 3) > longest_)) return GrowthEnd::time;
    if (size < largest_) return std::nullopt;
    return largest_ < context_.count("largest") ? GrowthEnd::memory : GrowthEnd::size;
  }

  // The paths take turns, so that a drifting clock favours neither. Nothing if a result was wrong.
  std::optional<PathTimes> measure(ExactCase& exact_case, std::size_t size) {
    context_.adapt("smallest", size);
    context_.adapt("largest", size);
    PathTimes times{size, Seconds::max()};
    for (std::uint64_t left = context_.count("runs"); left > 0 && !wrong_; --left) {
      times.buffer = std::min(times.buffer, best_time(exact_case, Path::buffer, 1));
      if (!images_) continue;
      times.image = std::min(times.image.value_or(Seconds::max()), best_time(exact_case, Path::image, 1));
    }
    return wrong_ ? std::nullopt : std::optional(times);
  }

  void conclude(const PathTimes& times, GrowthEnd why) {
    const double operations = operations_of(plain_call(base_, times.size));
    context_.metrics().ended_by = why;
    context_.metrics().size = static_cast<double>(times.size);
    context_.metrics().buffer_seconds = times.buffer.count();
    context_.metrics().flops_per_second = operations / times.buffer.count();
    if (times.image) {
      context_.metrics().image_seconds = times.image->count();
      context_.metrics().image_flops_per_second = operations / times.image->count();
      context_.metrics().image_speedup = times.speedup();
    }
    if (required_ == 0 || meets_gate(times)) return;
    if (!images_) throw Failure(cause::image_speedup_missed, "the device has no images");
    const std::string measured =
        fmt::format("images were {:.3f} times as fast as buffers at size {}", times.speedup(), times.size);
    throw Failure(cause::image_speedup_missed,
                  in_window(times.buffer)
                      ? fmt::format("{}, and {} is required", measured, required_)
                      : fmt::format("{}, where a call took {}; {} is required of one that takes {} to {}",
                                    measured, format_time(times.buffer), required_, format_time(shortest_),
                                    format_time(longest_)));
  }

  CheckContext& context_;
  Call base_;
  BlasRunner runner_{context_};
  bool images_ = context_.device().info().images;
  std::uint64_t step_ = context_.count("step");
  Seconds shortest_ = context_.time("shortest");
  Seconds longest_ = context_.time("longest");
  double required_ = static_cast<double>(context_.count("required_percent")) / 100;
  std::size_t largest_ = 0;
  bool wrong_ = false;
};

Check path_benchmark(const Call& base) {
  const auto size = [](const char* name, const char* summary, std::uint64_t value) {
    return Parameter::count(name, summary, {value, value, value}, 1, largest_size);
  };
  const std::string routine = routine_name(base.routine, base.type);
  return {
      .name = "bench." + routine,
      .summary = fmt::format("the verified rate of {} on buffers and on images", routine),
      .needs = {.fp64 = is_double(base.type)},
      .traits = {.benchmark = Benchmark::only},
      .levels = no_level,
      .seconds = {5, 5, 5},
      .parameters = {size("step", "sizes are multiples of this", 256),
                     size("smallest", "the first size, if more than a step", 1),
                     size("largest", "the last size", largest_size),
                     Parameter::time("shortest", "the size grows until a call takes this", {0.1, 0.1, 0.1}),
                     Parameter::time("longest", "and with a gate, until it would take this", {1, 1, 1}),
                     Parameter::count("runs", "calls on each path, of which the best counts", {5, 5, 5}),
                     Parameter::count("required_percent",
                                      "the gate: images' speed beside buffers'; 0 for none", {0, 0, 0}, 0,
                                      100'000)},
      .run = [base](CheckContext& context) { PathBenchmark(context, base).run(); }};
}

}  // namespace

std::vector<Check> path_benchmarks() { return transformed(all_routines(), path_benchmark); }

}  // namespace gpuvet::blas
