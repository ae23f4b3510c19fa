// One routine on one path, over named shapes, each with exact and with full-mantissa operands.
#include <fmt/format.h>

#include "blas/routines.hpp"
#include "checks/blas/exact.hpp"
#include "checks/blas/rounded.hpp"
#include "checks/blas/shapes.hpp"
#include "checks/blas/sizing.hpp"

namespace gpuvet::blas {
namespace {

constexpr ByLevel<double> routine_seconds{0.1, 1.5, 10};
// The share of that which the largest call may take.
constexpr double call_share = 0.2;

struct Case {
  std::string name;
  CaseShape shape;
  bool exact = true;
};

std::vector<Case> all_cases(std::size_t size) {
  std::vector<Case> cases;
  for (const CaseShape& shape : all_shapes(size)) {
    cases.push_back({shape.name + ".exact", shape, true});
    cases.push_back({shape.name + ".random", shape, false});
  }
  return cases;
}

// --case reaches outside the level, as --only does.
std::vector<Case> chosen_cases(const CheckContext& context, std::size_t size) {
  return filtered(all_cases(size),
                  [&](const Case& one) { return context.wants_case(one.name, one.shape.level); });
}

Call call_of(const CheckContext& context, const Call& base, const Case& one) {
  return shaped_call(base, one.shape, derive_seed(context.seed(0), one.name));
}

std::size_t choose_size(BlasRunner& runner, const Call& base) {
  CheckContext& context = runner.context();
  const MatrixBudget budget(context);
  const std::size_t fitting = budget.fitting_size([&](std::size_t size) {
    return budget.holds(plain_call(base, size)) &&
           std::ranges::all_of(chosen_cases(context, size), [&](const Case& one) {
             return budget.holds(call_of(context, base, one), one.exact ? 1 : 2);
           });
  });
  const Seconds allowed(call_share * at_level(routine_seconds, context.level()));
  const std::size_t timely = size_for_time(runner, base, fitting, allowed);
  if (context.is_set("size")) return fitting;
  if (timely < fitting)
    context.note_detail("The size was cut to keep the level's time; one given with --set is kept.");
  context.adapt("size", timely);
  return timely;
}

std::optional<Seconds> run_exact(BlasRunner& runner, const Call& call, std::uint64_t seed) {
  const auto [time, right] = ExactCase(runner, call, seed).run(call.path);
  return right ? std::optional(time) : std::nullopt;
}

void check_routine(CheckContext& context, const Call& base) {
  // Choosing the size verifies a few calls, which must not stand in for the cases.
  const auto is_skipped = [&](const Case& one) { return context.reason_to_skip(one.name).has_value(); };
  if (std::ranges::all_of(chosen_cases(context, largest_size), is_skipped))
    throw Unsupported("--skip-case names all its cases of this level");
  BlasRunner runner(context);
  runner.prepare(base);
  const std::size_t size = choose_size(runner, base);
  const std::vector<Case> cases = chosen_cases(context, size);
  context.metrics().size = static_cast<double>(size);
  double best_rate = 0;
  context.each(cases.size(), [&](std::uint64_t index) {
    const Case& one = cases[index];
    context.run_case(one.name, [&] {
      // There is room for each case's, not for all together.
      context.device_context().routines().release_scratch();
      const Call call = call_of(context, base, one);
      const std::uint64_t seed = derive_seed(context.seed(1), one.name);
      const std::optional<Seconds> time = (one.exact ? run_exact : run_rounded)(runner, call, seed);
      if (!time) return;
      best_rate = std::max(best_rate, operations_of(call) / time->count());
      context.metrics().flops_per_second = best_rate;
    });
  });
}

Check routine_check(const Call& base) {
  constexpr std::array routines{"matrix products", "triangular products", "triangular solves"};
  constexpr std::array types{"fp32", "fp64", "complex fp32", "complex fp64"};
  const bool images = base.path == Path::image;
  const char* path = images ? "image" : "buffer";
  const bool rates_fp32 = base.routine == Routine::gemm && base.type == Type::s;
  // The search reaches the instructions and the textures that the others use.
  const bool is_quick = rates_fp32 && !images;
  // The card idles while the host verifies, so only the products whose rate counts are large.
  const std::uint64_t standard_size = rates_fp32 || (base.routine == Routine::gemm && !images) ? 4096 : 2048;
  return {.name = fmt::format("blas.{}.{}", routine_name(base.routine, base.type), path),
          .summary = fmt::format("exact and full-mantissa {} {}, read from {}s",
                                 types.at(static_cast<std::size_t>(base.type)),
                                 routines.at(static_cast<std::size_t>(base.routine)), path),
          .needs = {.fp64 = is_double(base.type), .images = images},
          .traits = {.rates_fp32 = rates_fp32, .path = images ? OperandPath::image : OperandPath::buffer},
          .levels = is_quick ? every_level : from_standard,
          .seconds = routine_seconds,
          .parameters = {Parameter::count("size", "the side of the square case; the others follow it",
                                          {1024, standard_size, 8192}, 1, largest_size)},
          .run = [base](CheckContext& context) { check_routine(context, base); },
          .cases = [] { return transformed(all_cases(largest_size), &Case::name); },
          .programs =
              [base](const opencl::Device& device, Level /*level*/) {
                std::vector<opencl::Source> sources = Routines::first_sources(device.capabilities(), base);
                sources.insert(sources.begin(), fill_source());
                return sources;
              }};
}

}  // namespace

std::vector<Check> routine_checks() {
  std::vector<Check> checks;
  for (Call base : all_routines()) {
    for (const Path path : {Path::buffer, Path::image}) {
      base.path = path;
      checks.push_back(routine_check(base));
    }
  }
  return checks;
}

}  // namespace gpuvet::blas
