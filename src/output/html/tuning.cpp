// How the card did at each pair of clocks, and its state at each error.
#include "output/tables/tuning.hpp"
#include "output/html/parts.hpp"

namespace gpuvet::output::html {
namespace {

Html titled_table(std::string_view title, const std::vector<Row>& table) {
  if (table.empty()) return {};
  Html rows;
  for (const Row& row : std::span(table).subspan(1)) rows += fill("<tr>{}</tr>\n", html_cells(row, "td"));
  return fill("<h3>{}</h3>\n{}", title, scrolling_table(table.front(), rows));
}

}  // namespace

Html tuning_section(const DeviceReport& device) {
  return fill("{}{}", titled_table("At each pair of clocks", clock_table(device.tuning)),
              titled_table("When errors came", error_table(device.tuning)));
}

}  // namespace gpuvet::output::html
