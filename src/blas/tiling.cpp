#include "blas/tiling.hpp"

#include <fmt/format.h>

#include "blas/invert.cl.hpp"
#include "blas/multiply.cl.hpp"
#include "blas/operand.cl.hpp"
#include "blas/pack.cl.hpp"
#include "opencl/launch_tracker.hpp"

namespace gpuvet::blas {

std::vector<Tiling> discrete_tilings(cl_uint capability, const Call& call) {
  const bool wide = is_double(call.type);
  std::vector<Tiling> tilings;
  if (wide && call.matrix_units && call.path == Path::buffer && capability >= 80) {
    tilings.push_back({128, 64, 16, 4, 16, capability < 90 ? 8U : 16U});
  }
  if (!wide && call.path == Path::buffer && capability >= 80) {
    tilings.push_back({128, 64, 8, 8, 16, 0, 128, 3});
  }
  tilings.push_back(wide ? Tiling{128, 128, 8, 8, 8}
                         : Tiling{128, 64, 8, 8, 8, 0, capability > 0 ? 168U : 0U});
  for (Tiling& tiling : tilings) tiling.has_ptx = capability > 0;
  return tilings;
}

std::vector<Tiling> tilings_for(const cl::Device& device, const Call& call) {
  const cl_uint capability = opencl::nvidia_capability(device);
  std::vector<Tiling> tilings;
  if (!opencl::runs_items_in_turn(device)) {
    // Integrated GPUs have too few registers for the largest tiles.
    if (device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == 0 || capability > 0)
      tilings = discrete_tilings(capability, call);
    tilings.push_back({64, 64, 4, 4, 16});
  }
  tilings.push_back({32, 32, 8, 4, 8});
  tilings.push_back({8, 8, 4, 4, 4});
  std::erase_if(tilings, [&](const Tiling& tiling) {
    const std::size_t local_bytes = std::max<std::size_t>(tiling.stages, 2) * tiling.depth *
                                    (tiling.tile_m + tiling.tile_n) * part_bytes(call.type);
    return tiling.group_size() > device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() ||
           local_bytes > device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  });
  for (Tiling& tiling : tilings) tiling.has_ptx = capability > 0;
  return tilings;
}

opencl::Source source_for(const Tiling& tiling, const Call& call) {
  const char* number = call.type == Type::i ? "INT32" : is_double(call.type) ? "FP64" : "FP32";
  std::string options =
      fmt::format("-D{} -DIMAGES={:d} -DTILE_M={} -DTILE_N={} -DWORK_M={} -DWORK_N={} -DDEPTH={} -DMMA={}",
                  number, call.path == Path::image, tiling.tile_m, tiling.tile_n, tiling.work_m,
                  tiling.work_n, tiling.depth, tiling.mma);
  options += fmt::format(" -DSTAGES={} -DMMA_TERMS={}", tiling.stages, tiling.mma_terms);
  if (tiling.has_ptx) options += " -DHAS_PTX";
  if (tiling.registers > 0) options += fmt::format(" -cl-nv-maxrregcount={}", tiling.registers);
  return {
      "BLAS",
      opencl::LaunchTracker::with_receipts(fmt::format("{}{}{}{}", embedded::operand_cl, embedded::pack_cl,
                                                       embedded::invert_cl, embedded::multiply_cl)),
      options};
}

}  // namespace gpuvet::blas
