// The one way in which text gets into HTML.
#pragma once

#include <fmt/format.h>

#include "base/lists.hpp"
#include "output/plain.hpp"
#include "output/text/table.hpp"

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

// `form` round `content`, or nothing where that is empty.
template <class Content>
Html fill_unless_empty(fmt::format_string<decltype(escaped_part(std::declval<const Content&>()))> form,
                       const Content& content) {
  return content.empty() ? Html{} : fill(form, content);
}

template <class... Parts>
Html table_row(const Parts&... cells) {
  return fill("<tr>{}</tr>\n", sum_of(std::array{fill("<td>{}</td>", cells)...}, std::identity()));
}

// `rows` under their heading, in a box that scrolls sideways on a narrow screen. Nothing where there are
// none.
Html scrolling_table(const Row& heading, const Html& rows, const std::string& title = "");
Html table_html(const Table& table);

// A whole page round `body`. It needs no network, runs no script, and is light, dark and printable.
std::string html_page(std::string_view title, const Html& body);

}  // namespace gpuvet::output
