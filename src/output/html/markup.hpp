// The one way in which text gets into HTML and XML.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

namespace gpuvet::output {

// Safe as text and inside a quoted attribute, in HTML and in XML 1.0: valid UTF-8 with no forbidden
// character. Controls but tab and newline become spaces, and what is no character becomes U+FFFD.
std::string escape_markup(std::string_view text);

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

// A whole page round `body`. It needs no network, runs no script, and is light, dark and printable. Its style
// covers headings, tables, and the classes pass, fail, inconclusive, warning, muted and number; `style` adds
// to that.
std::string html_page(std::string_view title, const Html& body, std::string_view style = "");

}  // namespace gpuvet::output
