#include "blas/routines.hpp"

#include <bit>

#include "blas/triangular.hpp"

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

struct Routines::State {
  cl::CommandQueue queue;
  Build build;
  std::optional<Tiling> forced_tiling;
  cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
  cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
  Capabilities capabilities = Capabilities::of(device);
  Scratch scratch{context, device};
  std::map<std::tuple<Type, Path, bool, bool>, Kernels> kernels;

  [[nodiscard]] std::size_t most_items(const cl::Kernel& kernel) const {
    return std::min(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device), capabilities.largest_group);
  }

  // Nothing where the compiler needed more registers than the group's size allows.
  [[nodiscard]] std::optional<Kernels> build_kernels(const Tiling& tiling, const Call& call) const {
    const cl::Program program = build(source_for(tiling, call));
    Kernels built{tiling, {program, "pack"}, {program, "multiply"}};
    if (most_items(built.multiply) < tiling.group_size()) return std::nullopt;
    built.helper_group_size = std::bit_floor(std::min<std::size_t>(256, most_items(built.pack)));
    return built;
  }

  Kernels& kernels_for(const Call& call) {
    Kernels& found = multiplying_kernels(call);
    if (call.routine == Routine::trsm && found.invert() == nullptr) {
      found.invert = {build(inversion_source(found.tiling, call.type)), "invert"};
      found.helper_group_size = std::bit_floor(std::min(found.helper_group_size, most_items(found.invert)));
    }
    return found;
  }

  Kernels& multiplying_kernels(const Call& call) {
    const std::tuple key{call.type, call.path, call.matrix_units, fills_large_tiles(call)};
    if (const auto found = kernels.find(key); found != kernels.end()) return found->second;
    for (const Tiling& tiling :
         forced_tiling ? std::vector{*forced_tiling} : supported_tilings(capabilities, call)) {
      try {
        if (const std::optional<Kernels> built = build_kernels(tiling, call)) return kernels[key] = *built;
      } catch (const opencl::BuildFailed&) {
        // A driver may have the hardware and not the instruction; the portable kernel comes next.
        if (tiling.mma == 0 || forced_tiling) throw;
      }
    }
    throw Error(routine_name(call.routine, call.type) + ": no kernel fits the device", CL_INVALID_OPERATION);
  }
};

Routines::Routines(cl::CommandQueue queue, Build build, const Tiling* tiling)
    : state_(new State{std::move(queue), std::move(build),
                       tiling != nullptr ? std::optional(*tiling) : std::nullopt}) {}

Routines::~Routines() = default;

void Routines::enqueue(const Call& call, const Controls& controls) {
  validate(call, state_->context());
  Problem problem = reduce(call);
  const bool is_gemm = call.routine == Routine::gemm;
  if (call.alpha == 0.0) problem.k = 0;
  if (problem.m == 0 || problem.n == 0 || (is_gemm && problem.k == 0 && call.beta == 1.0)) return;

  Kernels& kernels = state_->kernels_for(call);
  state_->scratch.reserve(call);
  Multiplier multiplier(state_->queue, kernels, state_->scratch, call, controls);
  const bool unit = call.diagonal == Diagonal::unit;
  if (is_gemm || problem.k == 0) {
    multiplier.multiply({problem, call.alpha, is_gemm ? call.beta : 0});
  } else if (call.routine == Routine::trmm) {
    multiply_triangle(multiplier, problem, call.alpha, unit);
  } else {
    solve_triangle(multiplier, problem, call.alpha, multiplier.invert_blocks(problem.a, problem.m, unit),
                   inverse_block);
  }
}

const Tiling& Routines::prepare(const Call& call) { return state_->kernels_for(call).tiling; }

std::vector<opencl::Source> Routines::first_sources(const Capabilities& device, const Call& call) {
  const Tiling tiling = supported_tilings(device, call).front();
  std::vector sources{source_for(tiling, call)};
  if (call.routine == Routine::trsm) sources.push_back(inversion_source(tiling, call.type));
  return sources;
}

std::uint64_t Routines::scratch_bytes(const Call& call) const { return state_->scratch.bytes_for(call); }

void Routines::release_scratch() { state_->scratch.release(); }

}  // namespace gpuvet::blas
