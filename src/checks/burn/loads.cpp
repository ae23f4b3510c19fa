#include "checks/burn/loads.hpp"

#include <fmt/format.h>

#include "checks/burn/matrix_units.hpp"

namespace gpuvet::burn {
namespace {

constexpr const char* no_matrix_units =
    "matrix units were not exercised: gpuvet has no path to any on this device";

std::unique_ptr<Load> matrix_or_fp32_load(Rig& rig, Format format) {
  if (std::unique_ptr<Load> load = matrix_load(rig, format)) return load;
  rig.note(fmt::format("The {}.", no_matrix_units));
  return vector_load(rig.station(), Format::fp32);
}

}  // namespace

std::unique_ptr<Load> strongest_load(Rig& rig) { return matrix_or_fp32_load(rig, Format::bf16); }

std::unique_ptr<Load> load_named(Rig& rig, const std::string& name) {
  if (name == "mixed") return strongest_load(rig);
  if ((name == "fp64" || name == "dgemm") && !rig.device().info().fp64)
    throw Unsupported("the device has no fp64");
  if (name == "dgemm") return vector_load(rig.station(), Format::fp64, true);
  if (name == "sgemm") return matrix_or_fp32_load(rig, Format::tf32);
  for (const Format format : {Format::fp32, Format::fp64, Format::int32}) {
    if (name == name_of(format)) return vector_load(rig.station(), format);
  }
  Format format = Format::bf16;
  for (const Format other : {Format::fp16, Format::tf32, Format::int8}) {
    if (name == name_of(other)) format = other;
  }
  std::unique_ptr<Load> load = matrix_load(rig, format);
  if (!load) throw Unsupported(no_matrix_units);
  return load;
}

void burn_for(Rig& rig, Burner& burner, const Load& load, Seconds time) {
  const Shape& shape = burner.shape();
  if (time >= Seconds(1)) {
    rig.note(fmt::format("{} products of {} x {} x {} ran on the {} kernel.", name_of(load.format),
                         shape.rows, shape.columns, shape.depth, load.kernel));
  }
  const Seconds end = monotonic_now() + time;
  rig.repeat_for(time, [&](std::uint64_t) { burner.burn(end - monotonic_now()); });
}

std::vector<opencl::Source> matrix_sources(const opencl::Device& device) {
  for (const MatrixPath& path : matrix_paths()) {
    if (path.is_offered(device)) return {operand_source(), path.source()};
  }
  return {};
}

Check timed_check(std::string name, std::string summary, ByLevel<bool> levels, ByLevel<double> seconds,
                  std::function<void(Rig&)> run) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .levels = levels,
          .seconds = {0.1, 0.5, 0.5},
          .parameters = {Parameter::time("time", "how long", seconds), instruction_parameter()},
          .expected = [](const Settings& parameters) { return std::get<Seconds>(parameters.at("time")); },
          .run = std::move(run),
          .programs = matrix_sources};
}

}  // namespace gpuvet::burn
