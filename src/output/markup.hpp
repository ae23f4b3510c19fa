// What the HTML pages and the XML share.
#pragma once

#include <string>
#include <string_view>

namespace gpuvet::output {

// Safe as text and inside a quoted attribute, in HTML and in XML 1.0: valid UTF-8 with no forbidden
// character. Controls but tab and newline become spaces, and what is no character becomes U+FFFD.
std::string escape_markup(std::string_view text);

// A whole page round `body`, which is HTML already. It needs no network, and is light, dark and printable.
// Its style covers headings, tables, and the classes pass, fail, inconclusive, warning, muted and number.
// Browsers run no script in it and fetch nothing for it.
std::string html_page(std::string_view title, std::string_view body);

// The same with more CSS after the shared style.
std::string styled_html_page(std::string_view title, std::string_view style, std::string_view body);

}  // namespace gpuvet::output
