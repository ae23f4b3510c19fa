// The tables of a report, for the text and the page.
#pragma once

#include "model/report.hpp"
#include "output/text/table.hpp"

namespace gpuvet::output {

// The tables that the run was made for, those too that --verbose adds, or all.
enum class Rated { asked_for, more, all };

// Bandwidths, and each matrix routine's rate on buffers beside its rate on images.
std::vector<Table> rate_tables(const DeviceReport& device, Rated extent);

// Whether the tables of clocks have news: somebody moved the memory clock, or there were errors to place.
bool is_being_tuned(const DeviceReport& device, const Plan& plan);
// Where this holds, the caveat says why.
bool memory_rates_differ(const DeviceReport& device);
inline constexpr std::string_view rates_caveat =
    "Rates count bytes read plus written. A check that visits memory in a set order or in small pieces is "
    "slower by design.";

// How the card did at each pair of clocks, and its state at each error.
std::vector<Table> tuning_tables(const Tuning& tuning);

// The links between the cards, by sender and receiver. None for one card. `all` adds those that the text
// usually spares its reader.
std::vector<Table> link_matrices(const Report& report, bool all);
// Which paths the copies took.
std::string describe_paths(const Report& report);

}  // namespace gpuvet::output
