// Reports made by hand for the page's tests.
#pragma once

#include "checks/catalog.hpp"
#include "output/formats.hpp"
#include "support/sample_run.hpp"

namespace gpuvet::test {

inline std::string page_of(const Report& report) { return output::render_html(report, {}); }

inline Report passing_report(std::uint32_t devices = 1) {
  SampleRun run(devices);
  for (std::uint32_t device = 0; device < devices; ++device) run.end_checks(device);
  return run.finish();
}

inline CheckResult passed_check(const std::string& name, const Metrics& metrics = {}) {
  return {.name = name, .traits = traits_of(name), .status = Status::pass, .passes = 1, .metrics = metrics};
}

// Has every section, and `text` in every string that the page shows.
inline Report report_full_of(const std::string& text) {
  SampleRun run(2, text);
  run.tell(one_bad_bit("memory.march"), 0);
  Report report = run.finish();
  const Finding finding{text, Severity::fail, text, text, text};
  report.version = report.started = text;
  report.host = {text, text};
  report.command = report.notes = {text};
  report.findings = {finding};
  report.seconds = Seconds(2);
  DeviceReport& device = report.devices[0];
  DeviceInfo& info = device.info;
  info.uuid = info.pci = info.vendor = info.driver = info.platform = info.opencl_version = text;
  device.health.properties = {text, text, text};
  device.health.samples = {{.celsius = 40, .check = text},
                           {.time = Seconds(1), .celsius = 50, .check = text}};
  device.health.slowed[text] = Seconds(1);
  device.memory = {.total_bytes = gib, .tested_bytes = mib, .basis = text};
  device.findings = {finding};
  device.notes = {text};
  device.injected = device.driver_output = text;
  CheckResult& check = device.checks[0];
  check.name = check.faults[0].detail = text;
  check.reason = check.log = text;
  check.notes = {text};
  check.cases = {{text, Status::fail, text}};
  device.checks[1] = passed_check("memory.copy");
  device.checks.push_back(
      passed_check("bench." + text, {.flops_per_second = 1e9, .host_seconds = 1, .buffer_seconds = 1}));
  return report;
}

}  // namespace gpuvet::test
