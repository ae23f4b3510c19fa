// A device's Tuning as tables, for the text and the HTML report.
#pragma once

#include "model/report.hpp"
#include "output/text/table.hpp"

namespace gpuvet::output {

// The first row of each is its heading. They are empty where there is nothing to show.
std::vector<Row> clock_table(const Tuning& tuning);
std::vector<Row> error_table(const Tuning& tuning);

}  // namespace gpuvet::output
