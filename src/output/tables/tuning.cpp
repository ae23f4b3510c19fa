#include "output/tables/tuning.hpp"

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

// A column with nothing under its heading loses that too.
std::vector<Row> under_heading(const Row& heading, const std::vector<Row>& rows) {
  if (rows.empty()) return {};
  std::vector<Row> table(rows.size() + 1);
  for (std::size_t column = 0; column < heading.size(); ++column) {
    if (std::ranges::all_of(rows, [&](const Row& row) { return row[column].empty(); })) continue;
    table.front().push_back(heading[column]);
    for (std::size_t row = 0; row < rows.size(); ++row) table[row + 1].push_back(rows[row][column]);
  }
  return table;
}

}  // namespace

std::vector<Row> clock_table(const Tuning& tuning) {
  return under_heading({"Memory MHz", "Core MHz", "Time", "Errors", tuning.memory_check.value_or(""),
                        tuning.arithmetic_check.value_or("")},
                       transformed(tuning.clocks, [](const ClockPair& pair) {
                         return Row{describe_range(pair.memory_mhz, ""),
                                    describe_range(pair.core_mhz, ""),
                                    format_time(pair.time),
                                    std::to_string(pair.errors),
                                    rate_cell(pair.bytes_per_second, "B"),
                                    rate_cell(pair.flops_per_second, "FLOP")};
                       }));
}

std::vector<Row> error_table(const Tuning& tuning) {
  if (std::ranges::none_of(tuning.errors,
                           [](const ErrorMoment& one) { return one.sample || one.load_percent; }))
    return {};
  return under_heading(
      {"After", "Check", "Errors", "Load", "Core MHz", "Memory MHz", "Hottest"},
      transformed(tuning.errors, [](const ErrorMoment& moment) {
        const Sample sample = moment.sample.value_or(Sample{});
        return Row{
            format_time(moment.time),
            moment.check,
            moment.errors > 0 ? std::to_string(moment.errors) : "stopped",
            rounded_cell(moment.load_percent, "%"),
            rounded_cell(sample.core_mhz),
            rounded_cell(sample.memory_mhz),
            rounded_cell(std::max({sample.celsius, sample.junction_celsius, sample.memory_celsius}), " C")};
      }));
}

}  // namespace gpuvet::output
