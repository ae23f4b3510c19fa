// Chooses the largest product that suits a device's speed and memory.
#pragma once

#include "checks/burn/burner.hpp"

namespace gpuvet::burn {

struct Fit {
  Shape shape;
  Seconds product_time{0};
};

// Times some of `shapes`, from the smallest up, and returns the largest that takes no more than about `aim`.
Fit climb_shapes(const std::vector<Shape>& shapes, Seconds aim,
                 const std::function<Seconds(const Shape&)>& time_of);

// Two products and the load's scratch memory.
std::uint64_t workspace_bytes(const Load& load, const Shape& shape);

// Times products from the smallest up. The workspace takes at most half of `budget_bytes`, unless even the
// smallest needs more. Throws CheckFailed where none fits.
Fit fit_shape(Rig& rig, Load& load, const Recipe& recipe, std::uint64_t budget_bytes);

}  // namespace gpuvet::burn
