#include "output/text/table.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet::output {
namespace {

// Every line but the last ends with `ending`.
std::string break_line(std::string_view text, std::string_view indent, std::size_t hang, std::size_t width,
                       std::string_view ending) {
  std::string wrapped;
  std::string line(indent);
  bool starts = true;
  for (const std::string& word : split(text, ' ')) {
    if (!starts && !word.empty() && line.size() + 1 + word.size() + ending.size() > width) {
      wrapped += fmt::format("{}{}\n", line.substr(0, line.find_last_not_of(' ') + 1), ending);
      line = std::string(indent.size() + hang, ' ');
    } else if (!starts) {
      line += ' ';
    }
    line += word;
    starts = false;
  }
  return wrapped + line + "\n";
}

}  // namespace

std::vector<std::size_t> Table::filled_columns() const {
  std::vector<std::size_t> filled;
  for (std::size_t column = 0; column < heading.size(); ++column) {
    const auto has_text = [&](const Row& row) { return !row.at(column).text.empty(); };
    if (std::ranges::any_of(rows, has_text)) filled.push_back(column);
  }
  return filled;
}

std::string table_text(const Table& table, std::string_view indent) {
  if (table.rows.empty()) return "";
  std::vector<Row> rows{Row(table.heading.size())};
  for (const std::size_t column : table.filled_columns()) rows.front()[column] = table.heading[column];
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  if (table.title.empty()) return format_table(rows, table.alignment, indent);
  return "\n" + wrap(table.title + ":", indent, 2) +
         format_table(rows, table.alignment, fmt::format("{}  ", indent));
}

std::string format_table(const std::vector<Row>& rows, std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), row[column].text.size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column].text);
      if (widths[column] == 0) continue;
      line += alignment[column] == 'r' ? fmt::format("{:>{}}  ", cell, widths[column])
                                       : fmt::format("{:<{}}  ", cell, widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string wrap(std::string_view text, std::string_view indent, std::size_t hang, std::size_t width) {
  return break_line(printable(text), indent, hang, width, "");
}

std::string fit_to_width(std::string_view text, std::optional<std::size_t> columns, std::string_view ending) {
  if (!columns) return std::string(text);
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    const std::size_t indent = line.find_first_not_of(' ');
    if (line.size() <= *columns || indent == std::string::npos) continue;
    line = break_line(line.substr(indent), line.substr(0, indent), 2, *columns, ending);
    line.pop_back();
  }
  return join(lines, "\n");
}

}  // namespace gpuvet::output
