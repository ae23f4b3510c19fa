// Text in aligned columns.
#pragma once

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

// Where standard output is a terminal, breaks at spaces the lines that it would break in the middle of a
// word. In a pipe, a verdict or a table's row stays one line.
std::string fit_to_terminal(std::string_view text);

}  // namespace gpuvet::output
