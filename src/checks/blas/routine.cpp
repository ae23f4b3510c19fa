// One routine on one path, over named shapes, each with exact and with full-mantissa operands.
#include <fmt/format.h>

#include "blas/routines.hpp"
#include "checks/blas/checks.hpp"
#include "checks/blas/exact.hpp"
#include "checks/blas/rounded.hpp"
#include "checks/blas/shapes.hpp"
#include "checks/blas/sizing.hpp"

namespace gpuvet::matrices {
namespace {

constexpr ByLevel<double> routine_seconds{0.1, 1.5, 10};
// The share of that which the largest call may take.
constexpr double call_share = 0.2;

struct Case {
  std::string name;
  const Shape& shape;
  bool exact = true;
};

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const Shape& shape : all_shapes()) {
    cases.push_back({shape.name + ".exact", shape, true});
    cases.push_back({shape.name + ".random", shape, false});
  }
  return cases;
}

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  for (const Case& one : all_cases()) names.push_back(one.name);
  return names;
}

// --case reaches outside the level, as --only does.
std::vector<Case> chosen_cases(const Rig& rig) {
  std::vector<Case> cases;
  for (const Case& one : all_cases()) {
    if (rig.wants_case(one.name, one.shape.level)) cases.push_back(one);
  }
  return cases;
}

blas::Call call_of(const Rig& rig, const blas::Call& base, const Case& one, std::size_t size) {
  return shaped_call(base, one.shape, size, derive_seed(rig.seed(0), one.name));
}

std::size_t choose_size(Workshop& workshop, const blas::Call& base, const std::vector<Case>& cases) {
  Rig& rig = workshop.rig();
  const Room room(rig);
  const std::size_t fitting = room.fitting_size([&](std::size_t size) {
    return room.holds(plain_call(base, size)) &&
           std::all_of(cases.begin(), cases.end(), [&](const Case& one) {
             return room.holds(call_of(rig, base, one, size), one.exact ? 1 : 2);
           });
  });
  const Seconds allowed(call_share * at_level(routine_seconds, rig.level()));
  const std::size_t timely = size_for_time(workshop, base, fitting, allowed);
  if (rig.is_set("size")) return fitting;
  if (timely < fitting) rig.note("The size was cut to keep the level's time; one given with --set is kept.");
  rig.adapt("size", timely);
  return timely;
}

std::optional<Seconds> run_exact(Workshop& workshop, const blas::Call& call, std::uint64_t seed) {
  ExactTrial trial(workshop, call, seed);
  trial.load(call.path);
  if (!trial.verify_load()) return std::nullopt;
  const Seconds time = trial.run();
  return trial.verify() ? std::optional(time) : std::nullopt;
}

void check_routine(Rig& rig, const blas::Call& base) {
  Workshop workshop(rig);
  workshop.prepare(base);
  const std::vector<Case> cases = chosen_cases(rig);
  const std::size_t size = choose_size(workshop, base, cases);
  rig.metric("size", static_cast<double>(size));
  double best_rate = 0;
  rig.each(cases.size(), [&](std::uint64_t index) {
    const Case& one = cases[index];
    rig.run_case(one.name, [&] {
      rig.station().routines().release_scratch();  // there is room for each case's, not for all together
      const blas::Call call = call_of(rig, base, one, size);
      const std::uint64_t seed = derive_seed(rig.seed(1), one.name);
      const std::optional<Seconds> time = (one.exact ? run_exact : run_rounded)(workshop, call, seed);
      if (!time) return;
      best_rate = std::max(best_rate, blas::operations_of(call) / time->count());
      rig.metric("flops_per_second", best_rate);
    });
  });
}

Check routine_check(const blas::Call& base) {
  constexpr std::array routines{"matrix products", "triangular products", "triangular solves"};
  constexpr std::array types{"fp32", "fp64", "complex fp32", "complex fp64"};
  const bool images = base.path == blas::Path::image;
  const char* path = images ? "image" : "buffer";
  return {.name = fmt::format("blas.{}.{}", blas::routine_name(base.routine, base.type), path),
          .summary = fmt::format("exact and full-mantissa {} {}, read from {}s",
                                 types.at(static_cast<std::size_t>(base.type)),
                                 routines.at(static_cast<std::size_t>(base.routine)), path),
          .needs = {.fp64 = blas::is_double(base.type), .images = images},
          .levels = base.routine == blas::Routine::gemm ? every_level : from_standard,
          .seconds = routine_seconds,
          .parameters = {Parameter::count("size", "the side of the square case; the others follow it",
                                          {1024, 4096, 8192}, 1, largest_size)},
          .run = [base](Rig& rig) { check_routine(rig, base); },
          .cases = case_names,
          .programs =
              [base](const opencl::Device& device) {
                return std::vector{fill_source(), blas::Routines::first_source(device.handle(), base)};
              }};
}

}  // namespace

std::vector<Check> routine_checks() {
  std::vector<Check> checks;
  for (blas::Call base : all_routines()) {
    for (const blas::Path path : {blas::Path::buffer, blas::Path::image}) {
      base.path = path;
      checks.push_back(routine_check(base));
    }
  }
  return checks;
}

}  // namespace gpuvet::matrices
