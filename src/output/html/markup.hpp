// The one way in which text gets into HTML.
#pragma once

#include <fmt/format.h>

#include <span>

#include "output/plain.hpp"

namespace gpuvet::output {

// Markup, as distinct from text.
struct Html {
  std::string source;

  [[nodiscard]] bool empty() const { return source.empty(); }
  Html& operator+=(const Html& more) {
    source += more.source;
    return *this;
  }
};

template <class Part>
auto escaped_part(const Part& part) {
  if constexpr (std::is_same_v<Part, Html>) {
    return std::string_view(part.source);
  } else if constexpr (std::is_arithmetic_v<Part>) {
    return part;
  } else {
    return escape_markup(part);
  }
}

// Formats markup. Every part that is not Html or a number is escaped, so none can be forgotten.
template <class... Parts>
Html fill(fmt::format_string<decltype(escaped_part(std::declval<const Parts&>()))...> form,
          const Parts&... parts) {
  return {fmt::format(form, escaped_part(parts)...)};
}

// Each text in an element, such as "td".
inline Html html_cells(std::span<const std::string> cells, std::string_view tag) {
  Html html;
  for (const std::string& cell : cells) html += fill("<{0}>{1}</{0}>", tag, cell);
  return html;
}

// `rows` under their headings, in a box that scrolls sideways on a narrow screen.
inline Html scrolling_table(const std::vector<std::string>& headings, const Html& rows) {
  return fill("<div class=\"scroll\"><table><thead><tr>{}</tr></thead>\n{}</table></div>\n",
              html_cells(headings, "th"), rows);
}

// A whole page round `body`. It needs no network, runs no script, and is light, dark and printable. Its style
// covers headings, tables, and the classes pass, fail, inconclusive, warning, muted and number; `style` adds
// to that.
std::string html_page(std::string_view title, const Html& body, std::string_view style = "");

}  // namespace gpuvet::output
