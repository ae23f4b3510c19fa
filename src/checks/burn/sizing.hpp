// Chooses the largest product that suits a device's speed and memory.
#pragma once

#include "checks/burn/product.hpp"
#include "device/opencl/launch_sizer.hpp"

namespace gpuvet::burn {

struct BurnSettings {
  Seconds time{0};  // about how long it will run, which limits the work of a reference
  std::uint64_t seed = 0;
  bool spread = true;    // results go to all the memory that may be tested, rather than a few slots
  bool shallow = false;  // short sums, so that memory is as busy as the arithmetic units
  bool wide = false;     // as in Inputs
  Seconds product_time = opencl::launch_aim;  // at most
};

struct Fit {
  ProductSize size;
  Seconds product_time{0};
};

// Times some of `sizes`, from the smallest up, and returns the largest that takes no more than about `aim`.
Fit climb_sizes(const std::vector<ProductSize>& sizes, Seconds aim,
                const std::function<Seconds(const ProductSize&)>& time_size);

// Two products and the load's scratch memory.
std::uint64_t workspace_bytes(const Load& load, const ProductSize& size);

// Times products from the smallest up. The workspace takes at most half of `budget_bytes`, unless even the
// smallest needs more. Throws Failure where none fits.
Fit fit_size(CheckContext& context, Load& load, const BurnSettings& settings, std::uint64_t budget_bytes);

}  // namespace gpuvet::burn
