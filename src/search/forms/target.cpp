#include "search/forms/target.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet::instructions {

// A group of 1,024 reaches every warp scheduler of an NVIDIA unit, and there is a team for each unit. Other
// GPUs get as many work-items, in groups that any of them accepts. A vote needs several teams however few the
// units are.
Target Target::of(const opencl::Device& device) {
  const cl::Device& handle = device.handle();
  Target target{.capability = opencl::nvidia_capability(handle),
                .architecture = opencl::architecture_of(handle),
                .extensions = fmt::format(" {} ", handle.getInfo<CL_DEVICE_EXTENSIONS>().c_str()),
                .keeps_subnormals = (handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0,
                .units = std::clamp(device.info().compute_units, 1U, 1024U)};
  target.teams = static_cast<std::uint32_t>(round_up(std::max(target.units, 4U), 2));
  if (device.info().kind != DeviceKind::cpu) target.span = 1024;
  if (target.capability > 0) {
    target.group_size = 1024;
    target.lanes = 32;
  }
  return target;
}

bool Target::concerns(const Form& form) const {
  const bool is_amd = architecture == "amd" || architecture.find("dna") == 1;
  if (form.name.starts_with("amd.")) return is_amd;
  if (form.name.starts_with("intel.")) return architecture.starts_with("xmx");
  return form.is_portable() || capability > 0 || architecture.empty();
}

std::optional<std::string> Target::reason_to_leave_out(const Form& form) const {
  if (!concerns(form)) return "it is another maker's";
  for (const std::string& need : form.needs) {
    if (any_glob_matches({"?dna*", "xmx*"}, need) && need.find(architecture) == std::string::npos) {
      return "it is of another generation";
    }
    if (need.starts_with("cl_") && extensions.find(fmt::format(" {} ", need)) == std::string::npos) {
      return "the device lacks " + need;
    }
    if (!need.starts_with("sm_")) continue;
    if (capability == 0) return "inline PTX needs NVIDIA's driver";
    const auto wanted = static_cast<std::uint32_t>(std::stoi(need.substr(3)));
    const bool only_that = need.ends_with('a');
    if (only_that ? capability != wanted : capability < wanted) {
      return fmt::format("it needs compute capability {}.{}{}", wanted / 10, wanted % 10,
                         only_that ? "" : " or later");
    }
  }
  return std::nullopt;
}

// On NVIDIA the portable forms add only the compiler's own ways to the same instructions.
std::uint32_t Target::cost_of(const Form& form) const {
  return capability > 0 && form.is_portable() ? 128 : form.cost;
}

// Building those, or opening the CUDA driver for clusters, takes longer than a whole round.
Level Target::first_level_of(const Form& form) const {
  return (capability > 0 && form.is_portable()) || form.requires_that("cluster") ? Level::standard
                                                                                 : Level::quick;
}

}  // namespace gpuvet::instructions
