#include "output/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/verdict.hpp"

namespace gpuvet::output {

std::string describe_coverage(const Coverage& coverage) {
  const double share = static_cast<double>(coverage.tested_bytes) /
                       static_cast<double>(std::max<std::uint64_t>(coverage.total_bytes, 1));
  // Rounded down, so that only all of it is 100%.
  return fmt::format("{} of {} ({:.1f}%)", format_size(coverage.tested_bytes),
                     format_size(coverage.total_bytes), std::floor(share * 1000) / 10);
}

std::string describe_rate(const Metrics& metrics) {
  for (const auto& [name, unit] : {std::pair{"flops_per_second", "FLOP"}, {"bytes_per_second", "B"}}) {
    if (const auto rate = metrics.find(name); rate != metrics.end()) return format_rate(rate->second, unit);
  }
  return "";
}

std::string describe_verdict(const Report& report) {
  const Decisive decisive = decisive_finding(report);
  if (decisive.finding == nullptr) {
    const std::string subject = report.devices.size() == 1
                                    ? report.devices.front().info.name
                                    : fmt::format("all {} devices", report.devices.size());
    return fmt::format("{} passed every check that ran.", subject);
  }
  if (decisive.device == nullptr) return decisive.finding->message;
  const auto alike =
      std::count_if(report.devices.begin(), report.devices.end(),
                    [&](const DeviceReport& device) { return device.verdict == report.verdict; });
  return fmt::format("device {} ({}){}: {}", decisive.device->info.index, decisive.device->info.name,
                     alike > 1 ? fmt::format(" and {} more", alike - 1) : "", decisive.finding->message);
}

std::string family_of(const std::string& check) { return check.substr(0, check.find('.')); }

}  // namespace gpuvet::output
