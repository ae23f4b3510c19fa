// Tables, which the text and the page both show, and text in aligned columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuvet::output {

struct Cell {
  template <std::convertible_to<std::string_view> Text = std::string_view>
  Cell(const Text& content = {}, std::string_view style = "") : text(content), tone(style) {}

  std::string text;
  std::string_view tone;  // a class of the page's style, such as "fail"
  double shade = 0;       // of its ground in a heat map, from 0 to 1

  auto operator<=>(const Cell&) const = default;  // NOLINT(modernize-use-nullptr)
};

using Row = std::vector<Cell>;

// One with no row is not shown, nor is a column with nothing under its heading.
struct Table {
  std::string title;
  std::string alignment;  // as for format_table()
  Row heading;
  std::vector<Row> rows;

  [[nodiscard]] std::vector<std::size_t> filled_columns() const;
};

std::string table_text(const Table& table, std::string_view indent);

// `alignment` has a letter for each column, l or r. Cells are made printable.
std::string format_table(const std::vector<Row>& rows, std::string_view alignment,
                         std::string_view indent = "");

// Breaks a paragraph at spaces. Every line but the first is indented by `hang` more.
std::string wrap(std::string_view text, std::string_view indent = "", std::size_t hang = 0,
                 std::size_t width = 80);

// Breaks at spaces the lines that a terminal of this width would break in the middle of a word, and puts
// `ending` at each break. With no width, as in a pipe, a verdict or a table's row stays one line.
std::string fit_to_width(std::string_view text, std::optional<std::size_t> columns,
                         std::string_view ending = "");

}  // namespace gpuvet::output
