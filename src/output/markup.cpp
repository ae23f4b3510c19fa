#include "output/markup.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace gpuvet::output {
namespace {

struct MarkupLetter {
  char32_t code = 0xfffd;
  std::size_t size_bytes = 1;
};

// A byte that begins no well-formed sequence is taken alone, so that it cannot swallow what follows.
MarkupLetter first_markup_letter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return {};
  char32_t code = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  if (code < least.at(size - 2) || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  const bool noncharacter = (code & 0xfffe) == 0xfffe || (code >= 0xfdd0 && code <= 0xfdef);
  return {noncharacter ? 0xfffd : code, size};
}

// Paper is always light, so the dark colours are for screens only.
constexpr std::string_view shared_page_style = R"(
:root{color-scheme:light;--paper:#fff;--panel:#f4f6f8;--ink:#1b222b;--muted:#59636f;--rule:#d6dce2;
--pass:#14703a;--fail:#bd1f26;--doubt:#8a5700;--first:#1f66c1;--second:#c05f00}
@media screen and (prefers-color-scheme:dark){
:root{color-scheme:dark;--paper:#12161c;--panel:#1c222b;--ink:#e3e8ee;--muted:#9ba6b3;--rule:#343d49;
--pass:#55cc82;--fail:#ff817c;--doubt:#e9b949;--first:#6cb0ff;--second:#f5a458}}
*{box-sizing:border-box}
html{font:15px/1.45 system-ui,"Segoe UI",Roboto,"Liberation Sans",Arial,sans-serif}
body{max-width:66rem;margin:0 auto;padding:1.5rem;background:var(--paper);color:var(--ink);
overflow-wrap:anywhere;print-color-adjust:exact;-webkit-print-color-adjust:exact}
h1,h2,h3,h4{line-height:1.25;break-after:avoid}
h1{font-size:1.6rem;margin:0 0 .5rem}
h2{font-size:1.3rem;margin:2rem 0 .75rem;padding-bottom:.35rem;border-bottom:2px solid var(--rule)}
h3{font-size:1.1rem;margin:1.7rem 0 .5rem}
h4{font-size:1rem;margin:1.1rem 0 .3rem}
p,ul{margin:.4rem 0}
a{color:var(--first)}
code,pre{font:.88rem/1.45 ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace}
pre{margin:.4rem 0;padding:.6rem .8rem;white-space:pre-wrap;background:var(--panel);border-radius:4px}
table{width:100%;margin:.5rem 0;border-collapse:collapse}
th,td{padding:.3rem 1rem .3rem 0;text-align:left;vertical-align:top;border-bottom:1px solid var(--rule)}
th{color:var(--muted);font-size:.88rem;font-weight:600;overflow-wrap:normal}
tr{break-inside:avoid}
.pass{color:var(--pass)}
.fail{color:var(--fail)}
.inconclusive,.warning{color:var(--doubt)}
td.pass,td.fail,td.inconclusive,td.warning{overflow-wrap:normal}
.muted{color:var(--muted)}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
@page{margin:14mm}
@media print{html{font-size:11.5px}body{max-width:none;padding:0}a{color:inherit;text-decoration:none}}
)";

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    const auto [code, size_bytes] = first_markup_letter(text);
    if (code == 0xfffd) {
      escaped += "\xef\xbf\xbd";
    } else if ((code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0)) {
      escaped += ' ';
    } else if (std::u32string_view(U"<>&\"'").find(code) != std::u32string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(code));
    } else {
      escaped += text.substr(0, size_bytes);
    }
    text.remove_prefix(size_bytes);
  }
  return escaped;
}

std::string html_page(std::string_view title, std::string_view body) {
  return styled_html_page(title, "", body);
}

std::string styled_html_page(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}{}</style>
</head>
<body>
{}</body>
</html>
)",
                     escape_markup(title), shared_page_style, style, body);
}

}  // namespace gpuvet::output
