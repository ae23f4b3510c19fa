#include "output/html/parts.hpp"

namespace gpuvet::output::html {

// Drawings place things by percentages and have no viewBox, so that their text keeps its size at any width.
std::string_view report_style() {
  return R"(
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
td .meter{min-width:5rem;height:.45rem;margin:.18rem 0;background:none}
.meter.second i{background:var(--second)}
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
.scroll table{font-size:.92rem}
.scroll code,.scroll .name{white-space:nowrap}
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
@media screen and (max-width:40rem){body{padding:1rem}.facts .wide{grid-column:auto}.minor{display:none}}
@media print{.device+.device{break-before:page}.scroll{overflow:visible}.lead{break-after:avoid}}
)";
}

}  // namespace gpuvet::output::html
