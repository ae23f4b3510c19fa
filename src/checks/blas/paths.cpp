// Times a routine on buffers and on images, at a size where a call is long enough to be worth comparing.
#include <fmt/format.h>

#include <cmath>

#include "checks/blas/checks.hpp"
#include "checks/blas/exact.hpp"
#include "checks/blas/shapes.hpp"
#include "checks/blas/sizing.hpp"

namespace gpuvet::matrices {
namespace {

struct PathTimes {
  std::size_t size = 0;
  Seconds buffer{0};
  std::optional<Seconds> image;

  [[nodiscard]] double speedup() const { return image ? buffer / *image : 0; }
};

Seconds best_time(ExactTrial& trial, blas::Path path, std::uint64_t runs) {
  Seconds best = Seconds::max();
  for (std::uint64_t run = 0; run < runs; ++run) {
    trial.load(path);
    best = std::min(best, trial.run());
  }
  return best;
}

// The window of time is that of a call on buffers.
class Contest {
 public:
  Contest(Rig& rig, const blas::Call& base)
      : rig_(rig),
        base_(base),
        workshop_(rig),
        images_(rig.device().info().images),
        step_(rig.count("step")),
        shortest_(rig.time("shortest")),
        longest_(rig.time("longest")),
        required_(static_cast<double>(rig.count("required_percent")) / 100) {}

  void run() {
    prepare();
    bool warm = false;
    for (std::size_t size = std::min<std::size_t>(std::max(rig_.count("smallest"), step_), largest_);;) {
      ExactTrial trial(workshop_, plain_call(base_, size), rig_.seed(size));
      Seconds time = best_time(trial, blas::Path::buffer, warm ? 1 : 2);
      rig_.progress(time / (gated() ? longest_ : shortest_));
      // Near the gate, one call on each path says too little.
      const bool promising = gated() && time >= shortest_ &&
                             time / best_time(trial, blas::Path::image, warm ? 1 : 2) >= 0.9 * required_;
      if (promising || ending(size, time)) {
        const std::optional<PathTimes> times = measure(trial, size);
        if (!times) return;
        time = times->buffer;
        if (gated() && meets_gate(*times)) return conclude(*times, "ended_by_gate");
        if (const char* why = ending(size, time)) return conclude(*times, why);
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

  void prepare() {
    workshop_.prepare(base_);
    if (images_) workshop_.prepare({.routine = base_.routine, .type = base_.type, .path = blas::Path::image});
    const Room room(rig_);
    largest_ = room.largest(rig_.count("largest"), step_, [&](std::size_t size) {
      const blas::Call call = plain_call(base_, size);
      return images_ ? room.holds_both_paths(call) : room.holds(call);
    });
    size_for_time(workshop_, base_, std::min<std::size_t>(rig_.count("smallest"), largest_),
                  opencl::launch_aim);
  }

  // Below the window it leaps to where the window should begin. Inside, it takes every step.
  [[nodiscard]] std::size_t next_size(std::size_t size, Seconds time) const {
    const double growth = std::min(std::cbrt(shortest_ / time), 2.0);
    const std::size_t aim = round_up(static_cast<std::size_t>(static_cast<double>(size) * growth), step_);
    return std::min<std::size_t>(std::max(aim, round_down(size, step_) + step_), largest_);
  }

  // The metric that says why the size stops here, or null.
  [[nodiscard]] const char* ending(std::size_t size, Seconds time) const {
    const double growth = static_cast<double>(size + step_) / static_cast<double>(size);
    if (time >= shortest_ && (!gated() || time * std::pow(growth, 3) > longest_)) return "ended_by_time";
    if (size < largest_) return nullptr;
    return largest_ < rig_.count("largest") ? "ended_by_memory" : "ended_by_size";
  }

  // The paths take turns, so that a drifting clock favours neither. Nothing if a result was wrong.
  std::optional<PathTimes> measure(ExactTrial& trial, std::size_t size) {
    rig_.adapt("smallest", size);
    rig_.adapt("largest", size);
    PathTimes times{size, Seconds::max()};
    for (std::uint64_t left = rig_.count("runs"); left > 0; --left) {
      times.buffer = std::min(times.buffer, best_time(trial, blas::Path::buffer, 1));
      if (left == 1 && !trial.verify()) return std::nullopt;
      if (!images_) continue;
      times.image = std::min(times.image.value_or(Seconds::max()), best_time(trial, blas::Path::image, 1));
      if (left == 1 && !trial.verify()) return std::nullopt;
    }
    return times;
  }

  void conclude(const PathTimes& times, const char* why) {
    const double operations = blas::operations_of(plain_call(base_, times.size));
    rig_.metric(why, 1);
    rig_.metric("size", static_cast<double>(times.size));
    rig_.metric("buffer_seconds", times.buffer.count());
    rig_.metric("flops_per_second", operations / times.buffer.count());
    if (times.image) {
      rig_.metric("image_seconds", times.image->count());
      rig_.metric("image_flops_per_second", operations / times.image->count());
      rig_.metric("image_speedup", times.speedup());
    }
    if (required_ == 0 || meets_gate(times)) return;
    if (!images_) throw CheckFailed(cause::image_speedup_missed, "the device has no images");
    const std::string measured =
        fmt::format("images were {:.3f} times as fast as buffers at size {}", times.speedup(), times.size);
    throw CheckFailed(cause::image_speedup_missed,
                      in_window(times.buffer)
                          ? fmt::format("{}, and {} is required", measured, required_)
                          : fmt::format("{}, where a call took {}; {} is required of one that takes {} to {}",
                                        measured, format_time(times.buffer), required_,
                                        format_time(shortest_), format_time(longest_)));
  }

  Rig& rig_;
  blas::Call base_;
  Workshop workshop_;
  bool images_;
  std::uint64_t step_;
  Seconds shortest_;
  Seconds longest_;
  double required_;
  std::size_t largest_ = 0;
};

Check path_benchmark(const blas::Call& base) {
  const auto size = [](const char* name, const char* summary, std::uint64_t value) {
    return Parameter::count(name, summary, {value, value, value}, 1, largest_size);
  };
  const std::string routine = blas::routine_name(base.routine, base.type);
  return {
      .name = "bench." + routine,
      .summary = fmt::format("the verified rate of {} on buffers and on images", routine),
      .needs = {.fp64 = blas::is_double(base.type)},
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
      .run = [base](Rig& rig) { Contest(rig, base).run(); }};
}

}  // namespace

std::vector<Check> path_benchmarks() {
  std::vector<Check> checks;
  for (const blas::Call& base : all_routines()) checks.push_back(path_benchmark(base));
  return checks;
}

}  // namespace gpuvet::matrices
