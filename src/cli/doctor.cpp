// gpuvet doctor
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "checks/selections.hpp"
#include "cli/commands.hpp"
#include "model/names.hpp"
#include "os/cache_folder.hpp"
#include "os/kernel_log.hpp"
#include "output/sinks/console.hpp"
#include "supervisor/driver_advice.hpp"

namespace gpuvet::cli {
namespace {

std::string describe_drivers(const DeviceInventory& inventory) {
  std::string text = inventory.drivers.empty() ? "Drivers: none\n" : "Drivers\n";
  for (const DriverEntry& entry : inventory.drivers) {
    const std::string origin = entry.driver.source.empty()
                                   ? "installed but not registered; gpuvet uses it all the same"
                                   : "named by " + entry.driver.source;
    text += output::wrap(fmt::format("{} ({}): {}", entry.driver.library, origin,
                                     entry.remark.value_or(format_count(entry.devices.size(), "device"))),
                         "  ", 2);
    if (entry.broken)
      text += output::wrap(
          fmt::format("Fix: reinstall that driver or remove it. If it hung, read the {} and reboot.",
                      os::log_name),
          "    ", 2);
  }
  return text;
}

// Opens each device, builds the kernels and runs the smallest check.
Report try_devices(Options options) {
  std::erase_if(options.run_options, [](const GivenOption& given) {
    return any_glob_matches({"device", "only", "skip", "case", "skip-case", "set", "inject", "min-*"},
                            given.name);
  });
  options.run_options.insert(options.run_options.end(),
                             {{"device", "all"}, {"memory", "1M"}, {"only", trial_check}});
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
  const DeviceInventory inventory = ask_workers(make_request(options), take_inventory);
  output::print(describe_drivers(inventory));

  const Report report =
      inventory.devices().empty() && inventory.cards.empty() ? Report{} : try_devices(options);
  if (report.signal) return exit_for_signal(*report.signal);
  std::string text = report.devices.empty() ? "Devices: none\n" : "Devices\n";
  std::uint64_t gpus = 0;
  std::uint64_t usable_gpus = 0;
  for (const DeviceReport& device : report.devices) {
    text += describe_trial(device);
    if (device.info.kind == DeviceKind::cpu) continue;
    ++gpus;
    if (device.verdict == Verdict::pass) ++usable_gpus;
  }
  for (const Finding& finding : report.findings) {
    if (!is_among(finding.code, {cause::no_device, cause::broken_driver}))
      text += output::wrap(fmt::format("{} Fix: {}", finding.message, finding.next_step), "  ", 2);
  }
  const std::string cache = os::CacheFolder::for_user().path().string();
  text += output::wrap(
      "Program cache: " +
      (cache.empty() ? "none, so every run compiles; set GPUVET_CACHE_DIR to a private folder" : cache));
  text += "\n";
  // A card that OpenCL does not offer is in the report only with the reason, which no other driver would
  // mend.
  if (std::ranges::all_of(report.devices, is_offered, &DeviceReport::info)) {
    for (const std::string& reason : explain_missing_gpus(inventory)) text += output::wrap(reason);
  }
  text += gpus == 0 ? "No GPU can be tested.\n"
                    : fmt::format("{} of {} can be tested.\n", usable_gpus, format_count(gpus, "GPU"));
  const bool healthy = gpus > 0 && usable_gpus == gpus && report.findings.empty();
  return output::print(output::fit_to_terminal(text)) && healthy ? exit_pass : exit_inconclusive;
}

}  // namespace gpuvet::cli
