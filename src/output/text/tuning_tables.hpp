// A device's Tuning as tables, for the text and the HTML report.
#pragma once

#include "model/report.hpp"
#include "output/text/table.hpp"

namespace gpuvet::output {

// The first row of each is its heading. They are empty where there is nothing to show.
std::vector<Row> clock_table(const Tuning& tuning);
std::vector<Row> error_table(const Tuning& tuning);

// Whether the run looks like one that somebody made to try clocks.
bool is_being_tuned(const DeviceReport& device, const Plan& plan);

// "core 2730 MHz, memory 10501 MHz" and "die 71 C, memory 88 C". Both leave out what is unknown.
std::vector<std::string> describe_clocks(const Sample& sample);
std::vector<std::string> describe_temperatures(const Sample& sample);

}  // namespace gpuvet::output
