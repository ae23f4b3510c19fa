#include "checks/burn/loads.hpp"

#include <fmt/format.h>

#include "analysis/cause.hpp"

namespace gpuvet::burn {

const std::vector<LoadKind>& all_kinds() {
  using enum LoadKind::Units;
  static const std::vector<LoadKind> kinds{{"matrix", NumberFormat::bf16, matrix_or_fp16},
                                           {"bf16", NumberFormat::bf16, matrix},
                                           {"fp16", NumberFormat::fp16, matrix},
                                           {"tf32", NumberFormat::tf32, matrix},
                                           {"int8", NumberFormat::int8, matrix},
                                           {"fp8", NumberFormat::fp8, matrix},
                                           {"sgemm", NumberFormat::tf32, matrix_or_fp32},
                                           {"dgemm", NumberFormat::fp64, fastest_blas},
                                           {"mixed", NumberFormat::bf16, matrix_or_fp32, true},
                                           {"fp32", NumberFormat::fp32, vector},
                                           {"fp64", NumberFormat::fp64, vector},
                                           {"int32", NumberFormat::int32, vector}};
  return kinds;
}

std::unique_ptr<Load> make_load(CheckContext& context, const LoadKind& kind) {
  using enum LoadKind::Units;
  if (kind.format == NumberFormat::fp64 && !context.device().info().fp64)
    throw Unsupported("the device has no fp64");
  if (kind.units == vector || kind.units == fastest_blas) {
    return vector_load(context.device_context(), kind.format, kind.units == fastest_blas);
  }
  if (std::unique_ptr<Load> load = matrix_load(context, kind.format)) return load;
  // Turing has no bf16.
  if (kind.units == matrix_or_fp32 || kind.units == matrix_or_fp16) {
    if (std::unique_ptr<Load> load = matrix_load(context, NumberFormat::fp16)) return load;
  }
  const std::string lack =
      fmt::format("matrix units were not exercised{}: gpuvet has no path to any on this device",
                  !matrix_sources(context.device()).empty() ? " in " + kind.name : "");
  if (kind.units != matrix_or_fp32) throw Unsupported(lack);
  context.note(fmt::format("The {}.", lack));
  return vector_load(context.device_context(), NumberFormat::fp32);
}

std::vector<opencl::Source> matrix_sources(const opencl::Device& device) {
  for (const blas::MatrixPath& path : blas::matrix_paths()) {
    if (path.is_offered(device.capabilities(), NumberFormat::fp16)) {
      return {operand_source(), path.source_for(device.capabilities(), NumberFormat::fp16)};
    }
  }
  return {};
}

Check timed_check(std::string name, std::string summary, ByLevel<bool> levels, ByLevel<double> seconds,
                  std::function<void(CheckContext&)> run) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .traits = {.heats = true, .steady_rate = true},
          .levels = levels,
          .seconds = {0.1, 0.5, 0.5},
          .parameters = {Parameter::time("time", "how long", seconds)},
          .expected = [](const Settings& parameters) { return std::get<Seconds>(parameters.at("time")); },
          .run = std::move(run)};
}

Check on_matrix_units(Check check) {
  check.parameters.push_back(instruction_parameter());
  check.programs = [](const opencl::Device& device, Level /*level*/) { return matrix_sources(device); };
  return check;
}

Check with_varying_load(Check check) {
  check.traits.steady_rate = false;
  check.traits.varies_load = true;
  return check;
}

}  // namespace gpuvet::burn
