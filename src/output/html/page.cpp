// What every page has round its body.
#include "output/html/markup.hpp"

namespace gpuvet::output {
namespace {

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

std::string html_page(std::string_view title, const Html& body, std::string_view style) {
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
                     escape_markup(title), shared_page_style, style, body.source);
}

}  // namespace gpuvet::output
