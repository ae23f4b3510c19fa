// The links between the cards, as tables whose cells are shaded by their figures.
#include "output/html/parts.hpp"
#include "output/tables/link_matrix.hpp"

namespace gpuvet::output::html {
namespace {

Html heat_map(const LinkMatrix& matrix) {
  Html head;
  Html rows;
  for (std::size_t index = 0; index < matrix.cards.size(); ++index) {
    head += fill("<th>to {}</th>", matrix.cards[index]);
    rows += fill("<tr><th>from {}</th>", matrix.cards[index]);
    for (const LinkMatrix::Cell& cell : matrix.rows[index]) {
      rows += cell.is_bad ? fill(R"(<td class="bad">{}</td>)", cell.text)
                          : fill(R"(<td style="--shade:{:.0f}%">{}</td>)",
                                 55 * std::clamp(cell.shade, 0.0, 1.0), cell.text);
    }
    rows += fill("</tr>\n");
  }
  return fill(
      "<figure "
      "class=\"scroll\"><figcaption>{}</figcaption><table><thead><tr><th></th>{}</tr></thead>\n{}</table></"
      "figure>\n",
      matrix.title, head, rows);
}

}  // namespace

Html links_section(const Report& report) {
  if (report.links.empty()) return {};
  Html maps;
  for (const LinkMatrix& matrix : link_matrices(report, true)) maps += heat_map(matrix);
  return fill("<h2>Links between the cards</h2>\n<p>{}</p>\n<div class=\"heat\">{}</div>\n",
              describe_paths(report), maps);
}

}  // namespace gpuvet::output::html
