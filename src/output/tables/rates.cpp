#include <fmt/format.h>

#include "base/lists.hpp"
#include "model/names.hpp"
#include "output/tables/tables.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

// Nothing from a check that found wrong data.
Metric verified(const CheckResult& check, Metric Metrics::*metric) {
  const Metric value = check.metrics.*metric;
  return check.tally.words == 0 && value > 0 ? value : std::nullopt;
}

std::string time_cell(Metric seconds) {
  return seconds ? fmt::format("{:.{}f} ms", *seconds * 1e3, *seconds < 0.01 ? 3 : 1) : "-";
}
std::string delay_cell(Metric seconds) { return seconds ? fmt::format("{:.1f} us", *seconds * 1e6) : "-"; }
std::string bytes_cell(Metric rate) { return rate ? format_rate(*rate, "B") : "-"; }
std::string flops_cell(Metric rate) { return rate ? format_rate(*rate, "FLOP") : "-"; }

Table bandwidth_table(const DeviceReport& device) {
  Table table{"Bandwidth, read plus written", "lr", {"Sweep", "Rate"}};
  for (const CheckResult& check : device.checks) {
    const auto add = [&](const std::string& sweep, Metric Metrics::*metric) {
      if (const Metric rate = verified(check, metric)) table.rows.push_back({sweep, bytes_cell(rate)});
    };
    add("write", &Metrics::write_bytes_per_second);
    add("verify", &Metrics::verify_bytes_per_second);
    add("rewrite", &Metrics::rewrite_bytes_per_second);
    if (check.traits.subject == Subject::memory && check.traits.benchmark == Benchmark::also)
      add(short_name(check), &Metrics::bytes_per_second);
  }
  return table;
}

Table host_link_table(const DeviceReport& device) {
  Table table{"Host link", "lrr", {"Check", "To the device", "From the device"}};
  for (const CheckResult& check : device.checks) {
    const auto add = [&](auto cell, Metric Metrics::*to, Metric Metrics::*from) {
      if (verified(check, to) || verified(check, from))
        table.rows.push_back({short_name(check), cell(verified(check, to)), cell(verified(check, from))});
    };
    add(bytes_cell, &Metrics::to_device_bytes_per_second, &Metrics::from_device_bytes_per_second);
    add(delay_cell, &Metrics::to_device_latency_seconds, &Metrics::from_device_latency_seconds);
  }
  return table;
}

Table integer_table(const DeviceReport& device) {
  Table table{"int32 product", "rrrrr", {"Size", "Mean of", "Device", "With transfers", "One host thread"}};
  for (const CheckResult& check : device.checks) {
    if (!verified(check, &Metrics::host_seconds)) continue;
    const Metrics& metrics = check.metrics;
    table.rows.push_back({fmt::to_string(metrics.size.value_or(0)), fmt::to_string(metrics.runs.value_or(0)),
                          time_cell(metrics.device_seconds), time_cell(metrics.with_transfers_seconds),
                          time_cell(metrics.host_seconds)});
  }
  return table;
}

// A benchmark times both paths.
Table benchmark_paths(const DeviceReport& device) {
  Table table{"Buffers against images, packing included",
              "lrrrrrrl",
              {"Routine", "Size", "Buffer", "", "Image", "", "Speedup", "Growth ended by"}};
  for (const CheckResult& check : device.checks) {
    if (!verified(check, &Metrics::buffer_seconds)) continue;
    const Metrics& metrics = check.metrics;
    table.rows.push_back({short_name(check), fmt::to_string(metrics.size.value_or(0)),
                          time_cell(metrics.buffer_seconds), flops_cell(metrics.flops_per_second),
                          time_cell(metrics.image_seconds), flops_cell(metrics.image_flops_per_second),
                          metrics.image_speedup ? fmt::format("{:.2f}", *metrics.image_speedup) : "-",
                          metrics.ended_by ? name_of(*metrics.ended_by) : ""});
  }
  return table;
}

// A routine has a check for each path, named FAMILY.ROUTINE.PATH.
Table checked_paths(const DeviceReport& device) {
  Grouped<const CheckResult*> routines;
  for (const CheckResult& check : device.checks) {
    if (check.traits.path != OperandPath::none && verified(check, &Metrics::flops_per_second))
      group_for(routines, family_of(short_name(check))).push_back(&check);
  }
  Table table{"Buffers against images, in each check's fastest case (gpuvet bench measures closer)",
              "lrrrr",
              {"Routine", "Size", "Buffer", "Image", "Speedup"}};
  for (const auto& [routine, checks] : routines) {
    std::map<OperandPath, Metric> rates;
    std::vector<double> sizes;
    for (const CheckResult* check : checks) {
      rates[check->traits.path] = check->metrics.flops_per_second;
      add_once(sizes, check->metrics.size.value_or(0));
    }
    const Metric buffer = rates[OperandPath::buffer];
    const Metric image = rates[OperandPath::image];
    // Rates at different sizes say nothing of which path is faster.
    const bool are_comparable = buffer && image && sizes.size() == 1;
    table.rows.push_back({routine, fmt::to_string(fmt::join(sizes, " / ")), flops_cell(buffer),
                          flops_cell(image), are_comparable ? fmt::format("{:.2f}", *image / *buffer) : "-"});
  }
  return table;
}

}  // namespace

bool memory_rates_differ(const DeviceReport& device) {
  std::vector<double> rates;
  for (const CheckResult& check : device.checks) {
    const Metric rate = verified(check, &Metrics::bytes_per_second);
    if (rate && check.traits.subject == Subject::memory) rates.push_back(*rate);
  }
  return !rates.empty() && std::ranges::max(rates) > 1.5 * std::ranges::min(rates);
}

std::vector<Table> rate_tables(const DeviceReport& device, Rated extent) {
  const bool is_bench = std::ranges::any_of(
      device.checks, [](const CheckResult& check) { return check.traits.benchmark == Benchmark::only; });
  const bool all = extent == Rated::all;
  const bool wants_host_time = is_bench || extent != Rated::asked_for || device.checks.size() == 1;
  return {is_bench ? bandwidth_table(device) : Table{}, is_bench || all ? host_link_table(device) : Table{},
          wants_host_time ? integer_table(device) : Table{}, benchmark_paths(device),
          all ? checked_paths(device) : Table{}};
}

}  // namespace gpuvet::output
