// Text in aligned columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuvet::output {

using Row = std::vector<std::string>;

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
