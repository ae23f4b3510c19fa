#include "output/html/markup.hpp"

namespace gpuvet::output {
namespace {

Html cell_html(const Cell& cell) {
  return fill("<td{}{}>{}</td>", fill_unless_empty(R"( class="{}")", cell.tone),
              cell.shade > 0 ? fill(R"( style="--shade:{:.0f}%")", 55 * cell.shade) : Html{}, cell.text);
}

}  // namespace

Html scrolling_table(const Row& heading, const Html& rows, const std::string& title) {
  if (rows.empty()) return {};
  return fill("<figure class=\"scroll\">{}<table><thead><tr>{}</tr></thead>\n{}</table></figure>\n",
              fill_unless_empty("<figcaption>{}</figcaption>", title),
              sum_of(heading, [](const Cell& cell) { return fill("<th>{}</th>", cell.text); }), rows);
}

Html table_html(const Table& table) {
  const std::vector<std::size_t> columns = table.filled_columns();
  const auto shown = [&](const Row& row) {
    return transformed(columns, [&](std::size_t column) { return row[column]; });
  };
  Html rows;
  for (const Row& row : table.rows) rows += fill("<tr>{}</tr>\n", sum_of(shown(row), cell_html));
  return scrolling_table(shown(table.heading), rows, table.title);
}

}  // namespace gpuvet::output
