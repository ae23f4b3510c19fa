#include "serialize/saved_limits.hpp"

#include <fmt/format.h>

#include "serialize/json_document.hpp"

namespace gpuvet {
namespace {

constexpr std::size_t device_limit = 1024;
constexpr std::size_t check_limit = 256;
constexpr std::size_t peer_check_limit = 16;
constexpr std::size_t result_limit = 50'000;  // of all the devices
constexpr std::size_t link_limit = 65'536;
constexpr std::size_t list_limit = 4096;
constexpr std::size_t name_limit_bytes = 1024;

void limit(std::size_t count, std::size_t most, const char* what) {
  if (count > most) throw PastLimit(fmt::format("it passes the limit of {} {}", most, what));
}

// Each is repeated for every card of an overview, or sets the width of a table's column.
void limit_names(std::initializer_list<std::optional<std::string_view>> names) {
  for (const auto& name : names) limit(name.value_or("").size(), name_limit_bytes, "bytes in a name");
}

void limit_run(const Report& report) {
  const Plan& plan = report.plan;
  limit(report.devices.size(), device_limit, "devices");
  limit(plan.baseline ? plan.baseline->size() : 0, device_limit, "devices in a baseline");
  limit(plan.steps.size(), check_limit, "checks");
  limit(plan.peer_steps.size(), peer_check_limit, "checks of links");
  limit(report.devices.size() * (plan.steps.size() + plan.peer_steps.size()), result_limit, "results");
  limit(report.links.size(), link_limit, "links");
  limit(report.findings.size(), list_limit, "findings");
  limit_names({report.host.name, report.started});
  std::size_t choices = 0;
  for (const std::vector<Step>* steps : {&plan.steps, &plan.peer_steps}) {
    for (const Step& step : *steps) {
      choices += step.settings.size() + step.cases.size();
      limit_names({step.check});
    }
  }
  limit(choices, 4 * list_limit, "settings and cases in a plan");
}

void limit_device(const DeviceReport& device) {
  const CardProperties& card = device.health.properties;
  limit(device.checks.size(), check_limit, "checks");
  limit(device.findings.size(), list_limit, "findings");
  limit(device.health.samples.size(), list_limit, "samples");
  limit(device.shares.size(), list_limit, "shares");
  limit_names(
      {device.info.name, device.info.uuid, device.info.pci, device.info.driver, card.serial, card.vbios});
  for (const CheckResult& check : device.checks) {
    limit(check.cases.size(), list_limit, "cases");
    limit(check.faults.size(), list_limit, "faults");
    limit_names({check.name});
  }
}

struct Unread {};

struct DeviceOutline {
  std::vector<Unread> checks;
};

struct ReportOutline {
  std::vector<DeviceOutline> devices;
};

void fields(auto& /*visit*/, Unread& /*object*/) {}
void fields(auto& visit, DeviceOutline& device) { visit("checks", device.checks); }
void fields(auto& visit, ReportOutline& report) { visit("devices", report.devices); }

}  // namespace

void require_few_results(const JsonDocument& report) {
  const std::vector<DeviceOutline> devices = report.read<ReportOutline>().devices;
  limit(devices.size(), device_limit, "devices");
  std::size_t results = 0;
  for (const DeviceOutline& device : devices) results += device.checks.size();
  limit(results, result_limit, "results");
}

void require_within_limits(const Report& report) {
  limit_run(report);
  std::ranges::for_each(report.devices, limit_device);
}

void require_within_limits(const Report& report, std::optional<std::uint32_t> changed_device) {
  limit_run(report);
  for (const DeviceReport& device : report.devices) {
    if (device.info.index == changed_device || &device == &report.devices.back()) limit_device(device);
  }
}

// The line that names a device is longer than twice the number of checks.
void require_room_in_log(std::uint64_t planned_results, std::uint64_t bytes) {
  limit(planned_results, result_limit + bytes / 2, "results for a log of its size");
}

}  // namespace gpuvet
