#include "checks/burn/sizing.hpp"

#include <fmt/format.h>

#include "blas/routines.hpp"
#include "checks/memory/sizing.hpp"

namespace gpuvet::burn {
namespace {

Seconds time_product(Rig& rig, Load& load, const Shape& shape) {
  Product product(rig, load, shape);
  product.fill({load.format, shape, is_integer(load.format)});
  product.compute(0);
  rig.ledger().settle();
  const Seconds start = monotonic_now();
  load.enqueue(shape, product.operands(), product.result(), 1);
  rig.ledger().settle();
  rig.checkpoint();
  return monotonic_now() - start;
}

}  // namespace

std::uint64_t workspace_bytes(const Load& load, const Shape& shape) {
  return 2 * Product::bytes_for(load.format, shape) + load.scratch_bytes(shape);
}

Fit climb_shapes(const std::vector<Shape>& shapes, Seconds aim,
                 const std::function<Seconds(const Shape&)>& time_of) {
  for (std::size_t index = 0;;) {
    const Fit fit{shapes[index], time_of(shapes[index])};
    const double operations = fit.shape.operations() * std::min(256.0, aim / fit.product_time);
    const std::size_t timed = index;
    // A small product's time is mostly the launch's, which says nothing of the next, so that is tried anyway.
    if (index + 1 < shapes.size() && fit.product_time < aim / 4) ++index;
    while (index + 1 < shapes.size() && shapes[index + 1].operations() <= operations) ++index;
    if (index == timed) return fit;
  }
}

Fit fit_shape(Rig& rig, Load& load, const Recipe& recipe, std::uint64_t budget_bytes) {
  std::vector<Shape> shapes = load.shapes();
  if (recipe.shallow) {
    const std::uint32_t depth = std::max(shapes.back().depth / 32, 32U);
    for (Shape& shape : shapes) shape.depth = std::min(shape.depth, depth);
  }
  if (const std::uint64_t least = workspace_bytes(load, shapes.front()) + mib; least > budget_bytes) {
    throw CheckFailed(memory::too_little_allowed,
                      fmt::format("a burn needs {}, and may take only {}", format_size(round_up(least, mib)),
                                  format_size(budget_bytes)));
  }
  // A host core proves some hundred million operand elements a second.
  const double most_elements = std::max(9e6, 6e7 * recipe.time.count());
  const std::uint64_t buffer_limit = rig.device().info().buffer_limit_bytes;
  const auto fits = [&](const Shape& shape) {
    return workspace_bytes(load, shape) <= budget_bytes / 2 &&
           Product::bytes_for(load.format, shape) <= buffer_limit &&
           static_cast<double>(shape.rows + shape.columns) * shape.depth <= most_elements;
  };
  shapes.erase(std::find_if_not(shapes.begin() + 1, shapes.end(), fits), shapes.end());
  return climb_shapes(shapes, recipe.product_time, [&](const Shape& shape) {
    rig.station().routines().release_scratch();
    return time_product(rig, load, shape);
  });
}

}  // namespace gpuvet::burn
