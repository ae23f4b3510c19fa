#include "output/text/rates.hpp"

#include <fmt/format.h>

#include "output/text/table.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

std::string milliseconds_of(const CheckResult& check, Metric Metrics::*metric) {
  const std::optional<double> seconds = verified_metric(check, metric);
  return seconds ? describe_call_time(*seconds) : "-";
}

std::string flops_of(const CheckResult& check, Metric Metrics::*metric) {
  const std::optional<double> rate = verified_metric(check, metric);
  return rate ? format_rate(*rate, "FLOP") : "-";
}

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
    if (!verified_metric(check, &Metrics::host_seconds)) continue;
    return fmt::format("\n  int32 product of size {}, mean of {}:\n",
                       verified_metric(check, &Metrics::size).value_or(0),
                       verified_metric(check, &Metrics::runs).value_or(0)) +
           format_table({{"device", milliseconds_of(check, &Metrics::device_seconds)},
                         {"device, with transfers", milliseconds_of(check, &Metrics::with_transfers_seconds)},
                         {"host, one thread", milliseconds_of(check, &Metrics::host_seconds)}},
                        "lr", "    ");
  }
  return "";
}

std::string path_table(const DeviceReport& device) {
  std::vector<Row> rows{{"routine", "size", "buffer", "", "image", "", "speedup", "growth ended by"}};
  for (const CheckResult& check : device.checks) {
    if (!verified_metric(check, &Metrics::buffer_seconds)) continue;
    const std::optional<double> speedup = verified_metric(check, &Metrics::image_speedup);
    rows.push_back(Row{
        short_name(check), fmt::format("{}", verified_metric(check, &Metrics::size).value_or(0)),
        milliseconds_of(check, &Metrics::buffer_seconds), flops_of(check, &Metrics::flops_per_second),
        milliseconds_of(check, &Metrics::image_seconds), flops_of(check, &Metrics::image_flops_per_second),
        speedup ? fmt::format("{:.2f}", *speedup) : "-", growth_ended_by(check)});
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
