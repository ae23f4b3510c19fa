// gpuvet devices
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "model/json.hpp"
#include "model/names.hpp"
#include "model/verdict.hpp"
#include "output/table.hpp"
#include "supervisor/census.hpp"

namespace gpuvet::cli {

int devices_command(const Options& options) {
  const bool json = wants_json(options);
  Curfew curfew(options.began, std::nullopt);
  const Census census = take_census(curfew, make_request(options).plan.hang_timeout);
  if (curfew.signal()) return 128 + *curfew.signal();

  const std::vector<DeviceInfo> devices = census.devices();
  std::vector<output::Row> rows{{"index", "kind", "name", "memory", "PCI address", "UUID", "driver"}};
  for (const DeviceInfo& device : devices) {
    rows.push_back({std::to_string(device.index), std::string(name_of(device.kind)), device.name,
                    format_size(device.memory_bytes), device.pci.value_or("-"), device.uuid.value_or("-"),
                    fmt::format("{} {}", device.platform, device.driver)});
  }
  const bool printed = print(json              ? to_json(devices)
                             : devices.empty() ? ""
                                               : output::format_table(rows, "rllrlll"));
  for (const DriverCensus& entry : census.drivers) {
    if (entry.broken)
      print_error(fmt::format("the driver {} is broken: {}", entry.driver.library, *entry.remark));
  }
  if (devices.empty()) print_error("no OpenCL device was found; `gpuvet doctor` says why");
  return printed && !devices.empty() ? 0 : exit_inconclusive;
}

}  // namespace gpuvet::cli
