// Runs of single cards made by hand, and their history.
#pragma once

#include "analysis/causes.hpp"
#include "fleet/reports/life_collector.hpp"
#include "fleet/reports/sample_fleet.hpp"

namespace gpuvet::test {

using Reports = std::vector<Report>;

// Card `name`, in the only slot of `host`, in that month of 2025.
inline Report in_month(int month, const std::string& name = "a", const std::string& host = "n1") {
  Report report = sample_node(host, 1);
  report.started = fmt::format("2025-{:02}-01T00:00:00Z", month);
  DeviceReport& device = report.devices[0];
  device.info.uuid = "uuid-" + name;
  device.info.pci = "0000:18:00.0";
  device.health.properties.serial = name + "1";
  return report;
}

// In place of its usual checks, it has passed these on 16 MiB.
inline Report with_checks(Report report, const std::vector<std::string>& names) {
  DeviceReport& device = report.devices[0];
  device.checks.clear();
  for (const std::string& name : names) {
    report.plan.steps.push_back({.check = name});
    device.checks.push_back({.name = name, .status = Status::pass, .passes = 1});
  }
  report.plan.records_only = names.empty();
  report.plan.memory.bytes = device.memory.tested_bytes = 16 * mib;
  restore_traits(report, traits_of);
  return report;
}

// In its first check.
inline Report failing(Report report, const Cause& why = cause::stuck_cell) {
  give_finding(report, 0, why);
  report.devices[0].checks[0].status = Status::fail;
  return report;
}

inline fleet::History history_of(const Reports& reports) {
  fleet::LifeCollector collector;
  for (const Report& report : reports) collector.add(report, report.started + ".json");
  fleet::History history = collector.finish();
  judge_history(history);
  return history;
}

// "code action" for each finding.
inline std::vector<std::string> flags_of(const Reports& reports) {
  const fleet::History history = history_of(reports);
  std::vector<Finding> findings = history.findings;
  for (const fleet::Life& life : history.lives)
    findings.insert(findings.end(), life.findings.begin(), life.findings.end());
  return transformed(findings, [](const Finding& one) {
    return fmt::format("{} {}", one.code, name_of(one.action.value()));
  });
}

}  // namespace gpuvet::test
