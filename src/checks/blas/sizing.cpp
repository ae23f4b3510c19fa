#include "checks/blas/sizing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/causes.hpp"
#include "blas/routines.hpp"
#include "checks/blas/exact.hpp"
#include "checks/blas/shapes.hpp"
#include "memory/allocation.hpp"

namespace gpuvet::blas {

MatrixBudget::MatrixBudget(CheckContext& context) : context_(context) {
  const DeviceContext& device_context = context.device_context();
  context.device().finish();
  const memory::Sizing sizing =
      memory::choose_size(context.device().info(), device_context.request(),
                          memory::survey(context.device(), device_context.sensors()));
  // Where nobody knows what is free, the whole cap is too bold.
  size_bytes_ = sizing.target_bytes / (sizing.growing && device_context.request().is_default() ? 2 : 1);
}

bool MatrixBudget::holds(Call call, std::uint64_t results, bool images_too) const {
  const Routines& routines = context_.device_context().routines();
  const auto scratch_bytes = [&](Path path) {
    call.path = path;
    return routines.scratch_bytes(call) +
           (call.routine == Routine::trsm ? routines.scratch_bytes(making_call(call)) : 0);
  };
  const auto [a, b, c] = buffer_bytes(call);
  std::uint64_t total = a + b + c + (results - 1) * (c > 0 ? c : b) + scratch_bytes(call.path);
  if (images_too) total += scratch_bytes(Path::image);
  return total <= size_bytes_ && std::max({a, b, c}) <= context_.device().info().buffer_limit_bytes;
}

std::size_t MatrixBudget::largest(std::size_t wanted, std::size_t step,
                                  const std::function<bool(std::size_t)>& fits) const {
  for (std::size_t size = wanted; size > 0; size = round_down(size - 1, step)) {
    if (fits(size)) return size;
  }
  throw Failure(cause::too_little_allowed, fmt::format("matrices of size {} do not fit in {}",
                                                       std::min(wanted, step), format_size(size_bytes_)));
}

std::size_t MatrixBudget::fitting_size(const std::function<bool(std::size_t)>& fits) const {
  const std::size_t wanted = context_.count("size");
  const std::size_t size = largest(wanted, context_.is_set("size") ? wanted : 32, fits);
  if (size < wanted) {
    context_.note_detail(
        fmt::format("The size was cut from {} to fit in {}.", wanted, format_size(size_bytes_)));
  }
  return size;
}

std::size_t size_for_time(BlasRunner& runner, const Call& base, std::size_t wanted, Seconds allowed) {
  // Less would leave a solve with a single block.
  constexpr std::size_t smallest = inverse_block + 32;
  if (operations_of(plain_call(base, wanted)) <= BlasRunner::first_launch_operations) return wanted;
  for (std::size_t size = 128;; size *= 2) {
    ExactCase exact_case(runner, plain_call(base, size), runner.context().seed());
    // The first call pays for allocation, and with some drivers for compilation.
    Seconds time = Seconds::max();
    for (int run = 0; run < 2; ++run) time = std::min(time, exact_case.run(base.path).time);
    // A small call is mostly overhead, so this is never too much.
    const auto reach = static_cast<std::size_t>(static_cast<double>(size) * std::cbrt(allowed / time));
    const bool near = reach >= wanted && 4 * size >= wanted;
    if (near || 2 * size > std::min(reach, wanted)) {
      return std::min<std::size_t>(wanted,
                                   reach >= wanted ? wanted : std::max(round_down(reach, 32), smallest));
    }
  }
}

}  // namespace gpuvet::blas
