#include "serialize/saved_limits.hpp"

#include <fmt/format.h>

#include "serialize/json_document.hpp"

namespace gpuvet {
namespace {

constexpr std::size_t most_saved_devices = 1024;
constexpr std::size_t most_saved_checks = 256;
constexpr std::size_t most_saved_peer_checks = 8;
constexpr std::size_t most_saved_codes = 256;
constexpr std::size_t most_saved_results = 50'000;  // of all the devices
constexpr std::size_t most_saved_links = 65'536;
constexpr std::size_t most_saved_entries = 4096;
constexpr std::size_t most_saved_name_bytes = 1024;

void require_at_most(std::size_t count, std::size_t most, const char* what) {
  if (count > most) throw PastLimit(fmt::format("it passes the limit of {} {}", most, what));
}

// Each is repeated for every card of an overview, or sets the width of a table's column.
void limit_names(std::initializer_list<std::optional<std::string_view>> names) {
  for (const auto& name : names)
    require_at_most(name.value_or("").size(), most_saved_name_bytes, "bytes in a name");
}

void limit_run(const Report& report) {
  const Plan& plan = report.plan;
  require_at_most(report.devices.size(), most_saved_devices, "devices");
  require_at_most(plan.baseline ? plan.baseline->size() : 0, most_saved_devices, "devices in a baseline");
  require_at_most(plan.steps.size(), most_saved_checks, "checks");
  require_at_most(plan.peer_steps.size(), most_saved_peer_checks, "checks of links");
  require_at_most(plan.policy.fail_on.size() + plan.policy.ignore.size(), most_saved_codes,
                  "codes in a policy");
  require_at_most(report.devices.size() * (plan.steps.size() + plan.peer_steps.size()), most_saved_results,
                  "results");
  require_at_most(report.links.size(), most_saved_links, "links");
  require_at_most(report.findings.size(), most_saved_entries, "findings");
  limit_names({report.host.name, report.started});
  std::size_t choices = 0;
  for (const std::vector<Step>* steps : {&plan.steps, &plan.peer_steps}) {
    for (const Step& step : *steps) {
      choices += step.settings.size() + step.cases.size() + step.skipped_cases.size();
      limit_names({step.check});
    }
  }
  require_at_most(choices, 4 * most_saved_entries, "settings and cases in a plan");
}

void limit_device(const DeviceReport& device) {
  const CardProperties& card = device.health.properties;
  require_at_most(device.checks.size(), most_saved_checks, "checks");
  require_at_most(device.findings.size(), most_saved_entries, "findings");
  require_at_most(device.health.samples.size(), most_saved_entries, "samples");
  require_at_most(device.health.events.size(), most_saved_entries, "events");
  require_at_most(device.shares.size(), most_saved_entries, "shares");
  limit_names(
      {device.info.name, device.info.uuid, device.info.pci, device.info.driver, card.serial, card.vbios});
  std::size_t notes = device.notes.size();
  for (const CheckResult& check : device.checks) {
    notes += check.notes.size();
    require_at_most(check.cases.size(), most_saved_entries, "cases");
    require_at_most(check.faults.size(), most_saved_entries, "faults");
    limit_names({check.name});
  }
  require_at_most(notes, most_saved_entries, "notes");
}

struct Unread {};

struct DeviceOutline {
  std::vector<Unread> checks;
};

void fields(auto& /*visit*/, Unread& /*object*/) {}
void fields(auto& visit, DeviceOutline& device) { visit("checks", device.checks); }

}  // namespace

void require_few_results(const JsonDocument& report) {
  const auto devices = report.read<std::vector<DeviceOutline>>("devices");
  require_at_most(devices.size(), most_saved_devices, "devices");
  const auto results_of = [](const DeviceOutline& device) { return device.checks.size(); };
  require_at_most(sum_of(devices, results_of), most_saved_results, "results");
}

void require_within_limits(const Report& report) {
  limit_run(report);
  std::ranges::for_each(report.devices, limit_device);
}

void require_within_limits(const Report& report, std::optional<std::uint32_t> changed_device) {
  limit_run(report);
  if (!report.devices.empty()) limit_device(report.devices.back());
  if (const DeviceReport* changed = device_at(report, changed_device)) limit_device(*changed);
}

// The line that names a device is longer than twice the number of checks.
void require_room_in_log(std::uint64_t planned_results, std::uint64_t bytes) {
  require_at_most(planned_results, most_saved_results + bytes / 2, "results for a log of its size");
}

}  // namespace gpuvet
