// memtestCL's way to name a device.
#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/tool_session.hpp"

namespace gpuvet::compat {
namespace {

struct Platform {
  std::string name;
  std::vector<DeviceInfo> devices;  // GPUs, then accelerators, then CPUs
};

// In the loader's order, which -p has always counted in; drivers that it does not know come last.
std::vector<Platform> list_platforms(ToolSession& session) {
  const std::vector<DriverEntry>& drivers = session.inventory().drivers;
  const bool sound = std::ranges::none_of(drivers, [](const DriverEntry& one) { return one.broken; });
  std::vector<Platform> platforms;
  if (sound && drivers.size() > 1) {
    for (const std::string& name : session.platform_order()) platforms.push_back({name});
  }
  for (const DeviceInfo& device : session.inventory().devices()) {
    const auto home = std::ranges::find_if(platforms, [&](const Platform& one) {
      return one.name == device.platform && (one.devices.empty() || one.devices[0].library == device.library);
    });
    (home != platforms.end() ? *home : platforms.emplace_back(Platform{device.platform}))
        .devices.push_back(device);
  }
  for (Platform& platform : platforms) std::ranges::stable_sort(platform.devices, {}, &DeviceInfo::kind);
  return platforms;
}

std::size_t usual_platform(const std::vector<Platform>& platforms) {
  for (const bool wants_gpu : {true, false}) {
    for (std::size_t index = 0; index < platforms.size(); ++index) {
      const std::vector<DeviceInfo>& devices = platforms[index].devices;
      if (!devices.empty() && (!wants_gpu || devices[0].kind == DeviceKind::gpu)) return index;
    }
  }
  return 0;
}

template <class Named>
void list_choices(ToolSession& session, const char* heading, const std::vector<Named>& choices,
                  std::size_t chosen) {
  session.print(heading);
  for (std::size_t index = 0; index < choices.size(); ++index) {
    session.print(fmt::format("\t {}: {}{}\n", index, printable(choices[index].name),
                              index == chosen ? " (SELECTED)" : ""));
  }
}

}  // namespace

NumberedDevice choose_memtestcl_device(ToolSession& session, std::optional<std::uint64_t> platform,
                                       std::optional<std::uint64_t> device) {
  const std::vector<Platform> platforms = list_platforms(session);
  if (platforms.empty()) throw UsageError("no OpenCL platform has a device. " + session.explain_absence());
  const std::size_t chosen = platform.value_or(usual_platform(platforms));
  list_choices(session, "Available OpenCL platforms:\n", platforms, chosen);
  if (chosen >= platforms.size()) {
    throw UsageError(
        fmt::format("there is no platform {}: {} found, numbered from 0", chosen, platforms.size()));
  }
  const std::vector<DeviceInfo>& devices = platforms[chosen].devices;
  const std::size_t number = device.value_or(0);
  list_choices(session, "Available OpenCL devices on selected platform:\n", devices, number);
  session.print("\n");
  if (number >= devices.size()) {
    throw UsageError(fmt::format("platform {} has no device {}: {} found, numbered from 0", chosen, number,
                                 devices.size()));
  }
  return {number, devices[number]};
}

}  // namespace gpuvet::compat
