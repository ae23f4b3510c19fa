#include "engine/run_rules.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpuvet {
namespace {

// From the kernel's copy of the firmware's table, so no driver is asked. Many boards leave a placeholder
// there.
std::optional<std::string> stated_by_firmware(const char* name) {
  const std::string text = os::read_small_file(os::system_root() / "sys/class/dmi/id" / name).value_or("");
  const bool is_placeholder = any_glob_matches(
      {"", "to be filled*", "default string", "not specified", "not applicable", "none", "n/a", "0",
       "0123456789", "system serial number", "system manufacturer", "system product name"},
      to_lower(text));
  return is_placeholder ? std::nullopt : std::optional(text);
}

Host this_host() {
  Host host{.name = os::host_name(),
            .system = os::system_name(),
            .model = stated_by_firmware("product_name"),
            .serial = stated_by_firmware("product_serial"),
            .bios = stated_by_firmware("bios_version")};
  if (const auto maker = stated_by_firmware("sys_vendor"); maker && host.model)
    host.model = *maker + " " + *host.model;
  return host;
}

}  // namespace

event::RunStarted run_started(std::vector<std::string> command, Plan plan) {
  for (Step& step : plan.steps) step.traits = traits_of(step.check);
  for (Step& step : plan.peer_steps) step.traits = traits_of(step.check);
  return {GPUVET_VERSION, utc_text(since_1970()), std::move(command), this_host(), std::move(plan)};
}

bool shows_fault(const EventBody& body) {
  const auto* check = std::get_if<event::CheckFinished>(&body);
  const auto* found = std::get_if<event::Found>(&body);
  const auto* tested = std::get_if<event::LinkTested>(&body);
  return std::holds_alternative<event::FaultsFound>(body) ||
         (tested != nullptr && tested->link.status >= Status::fail) ||
         (check != nullptr && check->status >= Status::fail) ||
         (found != nullptr && found->finding.severity == Severity::fail);
}

// The junction and the memory are hotter than the die by design, so they are held to their own limits.
std::optional<Finding> overheating(const Plan& plan, const Sample& sample, const CardProperties& card,
                                   const DeviceProgress& progress) {
  if (!plan.max_celsius) return std::nullopt;
  for (const Thermometer& thermometer : thermometers) {
    const std::optional<double> celsius = sample.*thermometer.reading;
    const bool is_die = thermometer.reading == &Sample::celsius;
    if (celsius < (is_die ? *plan.max_celsius : thermometer.limit(card))) continue;
    const std::string what = is_die ? fmt::format("The card reached {:g} C", *celsius)
                                    : fmt::format("The {} reached {:g} C, with its own limit at {:g} C",
                                                  thermometer.name, *celsius, thermometer.limit(card));
    return make_finding(cause::too_hot,
                        fmt::format("{}, so --max-temp {:g} stopped its test{}.", what, *plan.max_celsius,
                                    progress.running ? " in " + progress.check : ""));
  }
  return std::nullopt;
}

// A reset takes every context of its card, so a card whose checks went on was not the one.
std::optional<Finding> reset_of(const DeviceReport& device, const std::vector<std::string>& drivers) {
  const auto broken = std::ranges::find_if(
      device.checks, [](const CheckResult& check) { return check.status >= Status::error; });
  const auto own = std::ranges::find_if(drivers, [&](const std::string& name) {
    const Maker maker = name.starts_with("nv")    ? Maker::nvidia
                        : name.starts_with("amd") ? Maker::amd
                        : name.starts_with("ig")  ? Maker::intel
                                                  : Maker::other;
    return maker == maker_of(device.info);
  });
  if (broken == device.checks.end() || own == drivers.end()) return std::nullopt;
  return make_finding(
      cause::driver_reset,
      fmt::format("The card stopped answering in {}, and Windows reset its driver, {}.", broken->name, *own));
}

}  // namespace gpuvet
