#include "output/tables/tables.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet::output {
namespace {

std::string rounded_cell(std::optional<double> value, std::string_view unit = "") {
  return value ? fmt::format("{:.0f}{}", *value, unit) : "";
}

std::string rate_cell(std::optional<double> rate, std::string_view unit) {
  return rate ? format_rate(*rate, unit) : "";
}

Row clock_row(const ClockPair& pair) {
  return {describe_range(pair.memory_mhz, ""),
          describe_range(pair.core_mhz, ""),
          format_time(pair.time),
          std::to_string(pair.errors),
          rate_cell(pair.bytes_per_second, "B"),
          rate_cell(pair.flops_per_second, "FLOP")};
}

Row error_row(const ErrorMoment& moment) {
  const Sample sample = moment.sample.value_or(Sample{});
  const auto hottest = std::max({sample.celsius, sample.junction_celsius, sample.memory_celsius});
  return {format_time(moment.time),
          moment.check,
          moment.errors > 0 ? std::to_string(moment.errors) : "stopped",
          rounded_cell(moment.load_percent, "%"),
          rounded_cell(sample.core_mhz),
          rounded_cell(sample.memory_mhz),
          rounded_cell(hottest, " C")};
}

}  // namespace

// A card that wakes up changes its memory clock too, but does not stay at the first for long.
bool is_being_tuned(const DeviceReport& device, const Plan& plan) {
  std::optional<Range> lasting_mhz;
  for (const ClockPair& pair : device.tuning.clocks) {
    if (pair.time >= Seconds(2) && pair.bytes_per_second) widen(lasting_mhz, pair.memory_mhz.lowest);
  }
  return (plan.duration && device.verdict == Verdict::fail) ||
         (lasting_mhz && lasting_mhz->lowest < lasting_mhz->highest) ||
         std::ranges::any_of(device.tuning.errors,
                             [](const ErrorMoment& one) { return one.load_percent.has_value(); });
}

std::vector<Table> tuning_tables(const Tuning& tuning) {
  const Row heading{"Memory MHz",
                    "Core MHz",
                    "Time",
                    "Errors",
                    tuning.memory_check.value_or(""),
                    tuning.arithmetic_check.value_or("")};
  const Table clocks{"At each pair of clocks", "rrrrrr", heading, transformed(tuning.clocks, clock_row)};
  const auto has_state = [](const ErrorMoment& one) { return one.sample || one.load_percent; };
  if (std::ranges::none_of(tuning.errors, has_state)) return {clocks};
  const Row states{"After", "Check", "Errors", "Load", "Core MHz", "Memory MHz", "Hottest"};
  return {clocks, {"When errors came", "rrrrrrr", states, transformed(tuning.errors, error_row)}};
}

}  // namespace gpuvet::output
