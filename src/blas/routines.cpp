#include "blas/routines.hpp"

#include <bit>

namespace gpuvet::blas {
namespace {

std::vector<Tiling> supported_tilings(const Capabilities& device, const Call& call) {
  const auto require = [&](bool present, const char* what) {
    if (!present)
      throw Error(routine_name(call.routine, call.type) + ": the device has no " + what,
                  CL_INVALID_OPERATION);
  };
  require(!is_double(call.type) || device.has("cl_khr_fp64"), "fp64");
  require(call.path == Path::buffer || device.images, "images");
  std::vector<Tiling> tilings = tilings_for(device, call);
  require(!tilings.empty(), "work-groups of 4 or more");
  return tilings;
}

}  // namespace

Routines::Routines(cl::CommandQueue queue, Build build, const Tiling* tiling)
    : queue_(std::move(queue)), build_(std::move(build)) {
  if (tiling != nullptr) forced_tiling_ = *tiling;
}

std::size_t Routines::most_items(const cl::Kernel& kernel) const {
  return std::min(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_), capabilities_.largest_group);
}

Kernels Routines::build_kernels(const Call& call) {
  for (const Tiling& tiling :
       forced_tiling_ ? std::vector{*forced_tiling_} : supported_tilings(capabilities_, call)) {
    try {
      const cl::Program program = build_(source_for(tiling, call));
      Kernels built{tiling, {program, "pack"}, {program, "multiply"}};
      // The compiler may have needed more registers than the group's size allows.
      if (most_items(built.multiply) < tiling.group_size()) continue;
      built.helper_group_size = std::bit_floor(std::min<std::size_t>(256, most_items(built.pack)));
      return built;
    } catch (const opencl::BuildFailed&) {
      // A driver may have the hardware and not the instruction; the portable kernel comes next.
      if (tiling.mma == 0 || forced_tiling_) throw;
    }
  }
  throw Error(routine_name(call.routine, call.type) + ": no kernel fits the device", CL_INVALID_OPERATION);
}

Kernels& Routines::kernels_for(const Call& call) {
  const std::tuple key{call.type, call.path, call.matrix_units, fills_large_tiles(call)};
  if (!kernels_.contains(key)) kernels_.emplace(key, build_kernels(call));
  Kernels& found = kernels_.at(key);
  if (call.routine == Routine::trsm && found.invert() == nullptr) {
    found.invert = {build_(inversion_source(found.tiling, call.type)), "invert"};
    found.helper_group_size = std::bit_floor(std::min(found.helper_group_size, most_items(found.invert)));
  }
  return found;
}

void Routines::enqueue(const Call& call, const Controls& controls) {
  validate(call, context_());
  Problem problem = reduce(call);
  const bool is_gemm = call.routine == Routine::gemm;
  if (call.alpha == 0.0) problem.k = 0;
  if (problem.m == 0 || problem.n == 0 || (is_gemm && problem.k == 0 && call.beta == 1.0)) return;

  Kernels& kernels = kernels_for(call);
  scratch_.reserve(call);
  enqueue_problem(queue_, kernels, scratch_, call, problem, controls);
}

std::vector<opencl::Source> Routines::first_sources(const Capabilities& device, const Call& call) {
  const Tiling tiling = supported_tilings(device, call).front();
  std::vector sources{source_for(tiling, call)};
  if (call.routine == Routine::trsm) sources.push_back(inversion_source(tiling, call.type));
  return sources;
}

}  // namespace gpuvet::blas
