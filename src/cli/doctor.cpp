// gpuvet doctor
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "model/names.hpp"
#include "model/verdict.hpp"
#include "opencl/program_cache.hpp"
#include "output/table.hpp"
#include "supervisor/census.hpp"

namespace gpuvet::cli {
namespace {

std::string describe_drivers(const Census& census) {
  std::string text = census.drivers.empty() ? "Drivers: none\n" : "Drivers\n";
  for (const DriverCensus& entry : census.drivers) {
    const std::string origin = entry.driver.source.empty()
                                   ? "installed but not registered; gpuvet uses it all the same"
                                   : "named by " + entry.driver.source;
    text += output::wrap(fmt::format("{} ({}): {}", entry.driver.library, origin,
                                     entry.remark.value_or(format_count(entry.devices.size(), "device"))),
                         "  ", 2);
    if (entry.broken)
      text += "    Fix: reinstall that driver or remove it. If it hung, read dmesg and reboot.\n";
  }
  return text;
}

// Opens each device, builds the kernels and runs the smallest check.
Report try_devices(Options options) {
  options.devices = {"all"};
  options.memory = "1M";
  options.choices = {.only = {"memory.address.own"}};
  options.inject = options.min_bandwidth = options.min_flops = std::nullopt;
  return supervise(make_request(options), [](const Event&, const Report&) {});
}

std::string describe_trial(const DeviceReport& device) {
  const bool usable = device.verdict == Verdict::pass;
  std::string text = output::wrap(
      fmt::format("{}: {} ({}): {}", device.info.index, device.info.name, name_of(device.info.kind),
                  usable ? "opens, builds and runs a kernel" : "not usable"),
      "  ", 2);
  for (const Finding& finding : device.findings) {
    text += output::wrap(fmt::format("{} Fix: {}", finding.message, finding.next_step), "    ");
  }
  const std::optional<std::uint64_t> free_bytes = device.memory.free_bytes;
  if (!device.info.shares_host_memory && free_bytes && *free_bytes < device.info.memory_bytes / 4 * 3) {
    text += fmt::format("    Only {} of {} is free, so a default run will call it busy.\n",
                        format_size(*free_bytes), format_size(device.info.memory_bytes));
  }
  return text;
}

}  // namespace

int doctor_command(const Options& options) {
  Census census;
  {
    Curfew curfew(options.began, std::nullopt);
    census = take_census(curfew, make_request(options).plan.hang_timeout);
    if (curfew.signal()) return 128 + *curfew.signal();
  }
  print(describe_drivers(census));

  const Report report = census.devices().empty() ? Report{} : try_devices(options);
  if (report.signal) return 128 + *report.signal;
  std::string text = report.devices.empty() ? "Devices: none\n" : "Devices\n";
  std::uint64_t gpus = 0;
  std::uint64_t usable_gpus = 0;
  for (const DeviceReport& device : report.devices) {
    text += describe_trial(device);
    if (device.info.kind == DeviceKind::cpu) continue;
    ++gpus;
    if (device.verdict == Verdict::pass) ++usable_gpus;
  }
  const std::string cache = opencl::ProgramCache::for_user().path().string();
  text += output::wrap(
      "Program cache: " +
      (cache.empty() ? "none, so every run compiles; set GPUVET_CACHE_DIR to a private folder" : cache));
  text += "\n";
  for (const std::string& reason : explain_missing_gpus(census)) text += output::wrap(reason);
  text += gpus == 0 ? "No GPU can be tested.\n"
                    : fmt::format("{} of {} can be tested.\n", usable_gpus, format_count(gpus, "GPU"));
  const bool healthy = gpus > 0 && usable_gpus == gpus && report.findings.empty();
  return print(text) && healthy ? 0 : exit_inconclusive;
}

}  // namespace gpuvet::cli
