#include "engine/prebuilder.hpp"

#include "checks/catalog.hpp"
#include "os/system.hpp"

namespace gpuvet {

// Errors are dropped in this file: the check that needs the program meets the same one, and reports it.
std::vector<opencl::Source> programs_of(const Plan& plan, const opencl::Device& device) {
  std::vector<opencl::Source> sources;
  for (const Step& step : plan.steps) {
    const Check& check = check_named(step.check);
    if (!check.programs) continue;
    try {
      for (opencl::Source& source : check.programs(device)) {
        if (std::ranges::find(sources, source) == sources.end()) sources.push_back(std::move(source));
      }
    } catch (const std::exception&) {
      continue;
    }
  }
  return sources;
}

// Every card of the driver has a worker that does the same.
std::size_t cores_for_builds(const opencl::Device& device) {
  std::vector<cl::Device> cards;
  cl::Platform(device.handle().getInfo<CL_DEVICE_PLATFORM>()).getDevices(CL_DEVICE_TYPE_ALL, &cards);
  return std::clamp<std::size_t>(os::usable_cores() / std::max<std::size_t>(cards.size(), 1), 1, 12);
}

Prebuilder::Prebuilder(const opencl::Device& device, const Plan& plan) {
  // A CPU device has no cores to spare.
  if (device.info().kind == DeviceKind::cpu) return;
  sources_ = programs_of(plan, device);
  const auto work = [this, &device] {
    for (std::size_t index = next_++; index < sources_.size(); index = next_++) {
      try {
        device.programs().get(sources_[index]);
      } catch (const std::exception&) {
        continue;
      }
    }
  };
  // One is left to the checks.
  const std::size_t count = std::max<std::size_t>(cores_for_builds(device) - 1, 1);
  while (threads_.size() < std::min(count, sources_.size())) threads_.emplace_back(work);
}

}  // namespace gpuvet
