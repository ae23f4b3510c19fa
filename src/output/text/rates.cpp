#include "output/text/rates.hpp"

#include <fmt/format.h>

#include "output/tables/operand_paths.hpp"
#include "output/text/table.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

std::string time_cell(Metric seconds) { return seconds ? describe_call_time(*seconds) : "-"; }
std::string flops_cell(Metric rate) { return rate ? format_rate(*rate, "FLOP") : "-"; }

std::string bandwidth_table(const DeviceReport& device) {
  std::vector<Row> rows;
  for (const auto& [sweep, metric] : {std::pair{"write", &Metrics::write_bytes_per_second},
                                      {"verify", &Metrics::verify_bytes_per_second},
                                      {"rewrite", &Metrics::rewrite_bytes_per_second}}) {
    for (const CheckResult& check : device.checks) {
      if (const auto rate = verified_metric(check, metric)) rows.push_back({sweep, format_rate(*rate, "B")});
    }
  }
  for (const CheckResult& check : device.checks) {
    if (check.traits.subject != Subject::memory || check.traits.benchmark != Benchmark::also) continue;
    if (const auto rate = verified_metric(check, &Metrics::bytes_per_second))
      rows.push_back({short_name(check), format_rate(*rate, "B")});
  }
  return rows.empty() ? "" : "\n  Bandwidth, read plus written:\n" + format_table(rows, "lr", "    ");
}

std::string link_table(const DeviceReport& device) {
  std::vector<Row> rows{{"", "to the device", "from the device"}};
  for (const CheckResult& check : device.checks) {
    Row row{short_name(check)};
    for (const auto way : {&Metrics::to_device_bytes_per_second, &Metrics::from_device_bytes_per_second}) {
      if (const Metric rate = verified_metric(check, way)) row.push_back(format_rate(*rate, "B"));
    }
    for (const auto way : {&Metrics::to_device_latency_seconds, &Metrics::from_device_latency_seconds}) {
      if (const Metric delay = verified_metric(check, way))
        row.push_back(fmt::format("{:.1f} us", *delay * 1e6));
    }
    if (row.size() == 3) rows.push_back(row);
  }
  return rows.size() == 1 ? "" : "\n  Host link:\n" + format_table(rows, "lrr", "    ");
}

std::string integer_table(const DeviceReport& device) {
  for (const CheckResult& check : device.checks) {
    const auto metric = [&](Metric Metrics::*member) { return verified_metric(check, member); };
    if (!metric(&Metrics::host_seconds)) continue;
    const std::vector<Row> rows{
        {"device", time_cell(metric(&Metrics::device_seconds))},
        {"device, with transfers", time_cell(metric(&Metrics::with_transfers_seconds))},
        {"host, one thread", time_cell(metric(&Metrics::host_seconds))}};
    return fmt::format("\n  int32 product of size {}, mean of {}:\n{}", metric(&Metrics::size).value_or(0),
                       metric(&Metrics::runs).value_or(0), format_table(rows, "lr", "    "));
  }
  return "";
}

std::string path_table(const DeviceReport& device) {
  std::vector<Row> rows{{"routine", "size", "buffer", "", "image", "", "speedup", "growth ended by"}};
  for (const auto& [routine, buffer, image, speedup, ended_by] : benchmark_pairs(device)) {
    rows.push_back({routine, fmt::to_string(buffer.size.value_or(0)), time_cell(buffer.seconds),
                    flops_cell(buffer.flops), time_cell(image.seconds), flops_cell(image.flops),
                    speedup ? fmt::format("{:.2f}", *speedup) : "-", ended_by});
  }
  if (rows.size() == 1) return "";
  return "\n  Buffers against images, packing included:\n" + format_table(rows, "lrrrrrrl", "    ");
}

}  // namespace

std::string describe_rates(const DeviceReport& device) {
  const bool is_bench = std::ranges::any_of(
      device.checks, [](const CheckResult& check) { return check.traits.benchmark == Benchmark::only; });
  return (is_bench ? bandwidth_table(device) + link_table(device) : "") + integer_table(device) +
         path_table(device);
}

}  // namespace gpuvet::output
