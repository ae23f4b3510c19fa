// What every page has round its body: the head and the one style sheet.
#include "output/html/markup.hpp"

namespace gpuvet::output {
namespace {

// Paper is always light, so the dark colours are for screens only. Drawings place things by percentages and
// have no viewBox, so that their text keeps its size at any width.
constexpr std::string_view page_style = R"(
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
th{color:var(--muted);font-size:.88rem;font-weight:600}
tr{break-inside:avoid}
.pass{color:var(--pass)}
.fail{color:var(--fail)}
.inconclusive,.warning{color:var(--doubt)}
.muted{color:var(--muted)}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
header{display:flex;flex-wrap:wrap;justify-content:space-between;gap:0 2rem;margin-bottom:.8rem}
.verdict,.finding{background:var(--panel);border-left:6px solid;border-radius:4px;break-inside:avoid}
.verdict{padding:1rem 1.2rem}
.verdict h1{font-size:2.1rem;margin:0}
.verdict p,.finding p,.finding pre{color:var(--ink)}
.verdict h1+p{font-size:1.15rem}
.verdict:not(.pass) h1+p::first-letter{text-transform:uppercase}
.verdict .muted{color:var(--muted)}
.finding{margin:.6rem 0;padding:.6rem 1.2rem}
.finding pre{background:var(--paper)}
.rehearsal{margin:0 0 .8rem;padding:.8rem 1.2rem;border:4px dashed #1b222b;background:#ffd84d;color:#1b222b}
.rehearsal b{font-size:1.2rem}
.badge{padding:.05rem .5rem;border:1.5px solid;border-radius:4px;font-size:.85rem;font-weight:700;
white-space:nowrap}
h2 .badge{margin-left:.4rem;vertical-align:.15rem}
.facts{display:grid;grid-template-columns:repeat(auto-fill,minmax(13rem,1fr));gap:.55rem 1.2rem;margin:.6rem 0}
.facts div{break-inside:avoid}
.facts .wide{grid-column:span 2}
dt{color:var(--muted);font-size:.82rem}
dd{margin:0}
.meter{height:.55rem;margin:.3rem 0;background:var(--rule);border-radius:2px}
.meter i{display:block;height:100%;background:var(--first);border-radius:2px}
.key{display:inline-block;width:.7rem;height:.7rem;margin-right:.35rem;background:var(--first)}
.key.second{background:var(--second)}
.family{padding:.55rem 0;border-top:1px solid var(--rule);break-inside:avoid}
.family h4{margin:0 0 .25rem}
.family h4 span{margin-left:.5rem;font-size:.88rem;font-weight:400}
.family p{margin:.3rem 0 0;font-size:.92rem}
.checks{columns:17rem;column-gap:2rem;column-rule:1px solid var(--rule);margin:0;padding:0;list-style:none;font-size:.88rem}
.checks li{display:flex;gap:.4rem;break-inside:avoid}
.checks li b{flex:none;width:.9rem}
.checks .number{margin-left:auto}
.notes{padding-left:1.2rem;font-size:.92rem}
.scroll{overflow-x:auto}
section>.scroll figcaption,body>.scroll figcaption{margin-top:.9rem;font-size:1.1rem;font-weight:700}
.scroll table{font-size:.92rem;overflow-wrap:break-word}
mark{background:none;color:var(--fail);font-weight:700;text-decoration:underline}
figure{margin:.8rem 0;break-inside:avoid}
figcaption{margin-bottom:.2rem;font-size:.92rem}
figure>svg,.map svg{display:block;width:100%;overflow:visible}
svg svg{overflow:visible}
svg text{fill:var(--muted);font-size:.78rem}
.plot{margin:.75rem 0;padding:0 1rem 0 3rem}
.plot figcaption{margin:0 0 .45rem -3rem}
.map{display:grid;grid-template-columns:fit-content(40%) 1fr auto;gap:3px 1rem;align-items:center;
margin:.5rem 0;font-size:.88rem}
.heat{display:flex;flex-wrap:wrap;gap:0 2rem}
.heat table{width:auto}
.heat th,.heat td{padding:.2rem .45rem;text-align:right;white-space:nowrap;font-size:.85rem}
.heat td{background:color-mix(in srgb,var(--first) var(--shade),transparent);print-color-adjust:exact}
.heat .bad{background:var(--fail);color:var(--paper);font-weight:700}
.ground{fill:var(--panel)}
.grid{stroke:var(--rule)}
.span{fill:var(--fail);opacity:.25}
.hit{stroke:var(--fail);stroke-width:2}
.wrong{fill:var(--fail)}
.units{margin-top:1.2rem}
.limit{stroke:var(--muted);stroke-dasharray:5 4}
.slowed{fill:var(--doubt);opacity:.25}
.as-one{fill:var(--first)}
.as-zero{fill:var(--second)}
.trace{fill:none;stroke:var(--first);stroke-width:2;stroke-linecap:round;stroke-linejoin:round;
vector-effect:non-scaling-stroke}
.trace.dots{stroke-width:4.5}
.card{display:grid;gap:.4rem;padding:.6rem;border:2px solid var(--rule);border-radius:8px}
.card figcaption,.card p{margin:0;font-size:.92rem}
.sound{--tone:var(--pass);--edge:1px solid}
.untested{--tone:var(--muted);--edge:1px dashed}
.doubted{--tone:var(--doubt);--edge:3px double}
.faulty{--tone:var(--fail);--edge:4px solid}
.parts{display:flex;flex-wrap:wrap;gap:.4rem}
.parts .part{flex:1 1 auto}
.part{padding:.3rem .6rem;border:var(--edge) var(--tone);border-radius:4px}
.part em{color:var(--tone);font-style:normal;white-space:nowrap}
.part.faulty em{padding:.05rem .4rem;background:var(--fail);color:var(--paper);font-weight:700}
.part p span{color:var(--muted)}
.part.faulty em+span{color:var(--ink)}
.cells{display:grid;grid-template-columns:repeat(auto-fill,minmax(2.5rem,1fr));gap:3px;margin:.3rem 0;padding:0;
list-style:none;font-size:.72rem;text-align:center;white-space:nowrap}
.cells li{border:var(--edge) var(--tone);border-radius:2px}
.cells .faulty{border-width:1px;background:var(--fail);color:var(--paper);font-weight:700}
.cells span{display:flex;gap:2px;padding:2px;background:var(--paper)}
.cells i{flex:1;height:6px;background:var(--rule)}
.cells .bad{background:var(--fail)}
.bits{grid-template-columns:repeat(auto-fit,minmax(1.3rem,1fr))}
.strip{position:relative;height:1rem;margin:.3rem 0;border:1px dashed var(--muted)}
.strip i{position:absolute;top:-1px;bottom:-1px}
.swept{background:var(--rule);border:1px solid var(--muted)}
.channel{min-width:5px;background:var(--fail)}
.spoiled{min-width:5px;border:2px solid var(--fail);
background:repeating-linear-gradient(135deg,var(--fail) 0 3px,var(--paper) 3px 7px)}
.node{display:flex;flex-wrap:wrap;align-items:center;gap:1rem}
.node>svg{width:14rem}
.node>div{flex:1 1 18rem;display:grid;gap:.8rem}
.node circle{fill:var(--paper);stroke:var(--tone);stroke-width:2}
.node text{fill:var(--tone);font-size:15px;font-weight:700;text-anchor:middle}
.node .faulty circle{fill:var(--fail)}
.node .faulty text{fill:var(--paper)}
.node line{stroke:var(--tone)}
.node line.untested{stroke-dasharray:2 4}
.node line.doubted{stroke-width:3;stroke-dasharray:8 5}
.node line.faulty{stroke-width:7}
@media screen and (max-width:40rem){body{padding:1rem}.facts .wide{grid-column:auto}.minor{display:none}}
@media print{.device+.device{break-before:page}.scroll{overflow:visible}.lead{break-after:avoid}}
@page{margin:14mm}
@media print{html{font-size:11.5px}body{max-width:none;padding:0}a{color:inherit;text-decoration:none}}
)";

}  // namespace

std::string html_page(std::string_view title, const Html& body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
                     escape_markup(title), page_style, body.source);
}

}  // namespace gpuvet::output
