#include "blas/tiling.hpp"

#include <fmt/format.h>

#include "blas/invert.cl.hpp"
#include "blas/multiply.cl.hpp"
#include "blas/operand.cl.hpp"
#include "blas/pack.cl.hpp"
#include "device/opencl/launch_tracker.hpp"

namespace gpuvet::blas {
namespace {

opencl::Source blas_source(std::string_view text, const Tiling& tiling, Type type, std::string_view options) {
  const char* number = type == Type::i ? "INT32" : is_double(type) ? "FP64" : "FP32";
  return {"BLAS", opencl::LaunchTracker::with_receipts(fmt::format("{}{}", embedded::operand_cl, text)),
          fmt::format("-D{}{}{}", number, options, tiling.has_ptx ? " -DHAS_PTX" : "")};
}

// For a card with memory of its own. Compute capability 8.0 brings asynchronous copies and fp64 matrices.
std::vector<Tiling> large_tilings(const Capabilities& device, const Call& call) {
  const bool wide = is_double(call.type);
  std::vector<Tiling> tilings;
  if (device.sm >= 80 && call.path == Path::buffer && (!wide || call.matrix_units)) {
    const std::size_t mma = device.sm < 90 ? 8 : 16;
    if (device.sm == 90 && fills_large_tiles(call))
      tilings.push_back(wide ? Tiling{128, 128, 16, 4, 16, mma, 0, 4}
                             : Tiling{128, 128, 8, 8, 16, 0, 128, 3});
    tilings.push_back(wide ? Tiling{128, 64, 16, 4, 8, mma, 0, 4} : Tiling{128, 64, 8, 8, 16, 0, 128, 3});
  }
  tilings.push_back(wide ? Tiling{128, 128, 8, 8, 8}
                         : Tiling{128, 64, 8, 8, 8, 0, device.has_ptx() ? 168U : 0U});
  return tilings;
}

}  // namespace

bool fills_large_tiles(const Call& call) {
  constexpr std::uint64_t least_side = 4096;
  return call.routine == Routine::gemm && call.m * call.n * parts_of(call.type) >= least_side * least_side;
}

std::vector<Tiling> tilings_for(const Capabilities& device, const Call& call) {
  std::vector<Tiling> tilings;
  if (!device.runs_items_in_turn) {
    // Integrated GPUs have too few registers for the largest tiles.
    if (!device.unified_memory || device.has_ptx()) tilings = large_tilings(device, call);
    tilings.push_back({64, 64, 4, 4, 16});
  }
  tilings.push_back({32, 32, 8, 4, 8});
  tilings.push_back({8, 8, 4, 4, 4});
  // Only there has a real card run these kernels with more local memory than its driver states.
  const std::uint64_t local_limit =
      device.is_confirmed() ? device.unstated_local_bytes() : device.local_bytes;
  std::erase_if(tilings, [&](const Tiling& tiling) {
    const std::size_t local_bytes = std::max<std::size_t>(tiling.stages, 2) * tiling.depth *
                                    (tiling.tile_m + tiling.tile_n) * part_bytes(call.type);
    return tiling.group_size() > device.largest_group || local_bytes > local_limit;
  });
  for (Tiling& tiling : tilings) tiling.has_ptx = device.has_ptx();
  return tilings;
}

opencl::Source source_for(const Tiling& tiling, const Call& call) {
  std::string options =
      fmt::format(" -DIMAGES={:d} -DTILE_M={} -DTILE_N={} -DWORK_M={} -DWORK_N={} -DDEPTH={} -DMMA={}",
                  call.path == Path::image, tiling.tile_m, tiling.tile_n, tiling.work_m, tiling.work_n,
                  tiling.depth, tiling.mma);
  options += fmt::format(" -DSTAGES={}", tiling.stages);
  if (tiling.registers > 0) options += fmt::format(" -cl-nv-maxrregcount={}", tiling.registers);
  return blas_source(fmt::format("{}{}", embedded::pack_cl, embedded::multiply_cl), tiling, call.type,
                     options);
}

opencl::Source inversion_source(const Tiling& tiling, Type type) {
  return blas_source(embedded::invert_cl, tiling, type, " -DIMAGES=0");
}

}  // namespace gpuvet::blas
