#include "output/html/plot.hpp"

#include <cmath>

namespace gpuvet::output::html {
namespace {

// The least of a few round numbers that reaches `value`, and has a round half.
double round_top(double value) {
  if (value < 1e-3) return 1;
  const double decade = std::pow(10, std::floor(std::log10(value)));
  for (const double step : {1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= value) return step * decade;
  }
  return 10 * decade;
}

Range scale_for(const Trace& trace, Range range) {
  if (!trace.is_close_up) {
    return {range.lowest < 0 ? -round_top(-range.lowest) : 0,
            round_top(std::max(range.highest, trace.limit.value_or(0)))};
  }
  // No closer than this, so that noise looks small.
  const double half = round_top(std::max(range.highest - range.lowest, range.highest / 20));
  const double bottom = std::floor(range.lowest / half) * half;
  return {bottom, bottom + 2 * half};
}

std::string range_text(Range range) {
  const bool is_whole =
      range.lowest == std::floor(range.lowest) && range.highest == std::floor(range.highest);
  const int decimals = range.highest < 10 && !is_whole ? 1 : 0;
  const std::string lowest = fmt::format("{:.{}f}", range.lowest, decimals);
  const std::string highest = fmt::format("{:.{}f}", range.highest, decimals);
  return lowest + (lowest == highest ? "" : " to " + highest);
}

}  // namespace

void TimeAxis::add_tick(Seconds time, const std::string& label) {
  behind += fill(R"(<line class="grid" x1="{0:.2f}%" x2="{0:.2f}%" y2="{1}"/>)", percent(time), plot_height);
  labels += fill(R"(<text x="{:.2f}%" y="{}" text-anchor="middle">{}</text>)", percent(time),
                 plot_height + 15, label);
}

void TimeAxis::add_mark(Seconds time) {
  above += fill(R"(<line class="hit" x1="{0:.2f}%" x2="{0:.2f}%" y2="{1}"/>)", percent(time), plot_height);
}

Html plot(const Trace& trace, const TimeAxis& axis) {
  const auto& points = trace.points;
  const auto is_read = [&](std::size_t index) {
    return index < points.size() && std::isfinite(points[index].second);
  };
  std::optional<Range> seen;
  for (const auto& [time, value] : points) {
    if (std::isfinite(value)) widen(seen, value);
  }
  if (!seen) return {};
  const Range range = trace.range.value_or(*seen);
  const Range ends = scale_for(trace, range);
  const double top = ends.highest;
  const double bottom = ends.lowest;
  const auto y_of = [&](double value) {
    return plot_height * std::clamp((top - value) / (top - bottom), 0.0, 1.0);
  };

  // The line breaks where a reading is missing, and a reading with no neighbour is a dot.
  Html line;
  Html dots;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (!is_read(index)) continue;
    const Html point = fill("{:.2f} {:.1f}", axis.percent(points[index].first), y_of(points[index].second));
    const bool joined = index > 0 && is_read(index - 1);
    const bool is_on_line = joined || is_read(index + 1);
    if (is_on_line) line += fill("{}{}", joined ? "L" : "M", point);
    if (!is_on_line || trace.has_dots) dots += fill("M{}h0", point);
  }
  Html scale;
  for (const double level : {bottom, (bottom + top) / 2, top}) {
    scale += fill(
        R"(<line class="grid" x2="100%" y1="{0:.1f}" y2="{0:.1f}"/><text x="-6" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
        y_of(level), level);
  }
  if (trace.limit)
    scale += fill(R"(<line class="limit" x2="100%" y1="{0:.1f}" y2="{0:.1f}"/>)", y_of(*trace.limit));
  const Html caption = fill(
      R"(<b>{}</b> <span class="muted">{} {}{}</span>)", trace.title, range_text(range), trace.unit,
      trace.limit ? fmt::format("; the dashed line is the limit, {:.0f} {}", *trace.limit, trace.unit) : "");
  const Html paths = fill(R"(<svg height="{0}" viewBox="0 0 100 {0}" preserveAspectRatio="none">)"
                          R"(<path class="trace" d="{1}"/><path class="trace dots" d="{2}"/></svg>)",
                          plot_height, line, dots);
  return fill(
      "<figure class=\"plot\"><figcaption>{}</figcaption>\n"
      "<svg height=\"{}\" role=\"img\" aria-label=\"{} over time\">{}{}{}{}{}</svg></figure>\n",
      caption, plot_height + 18, trace.title, axis.behind, scale, paths, axis.above, axis.labels);
}

}  // namespace gpuvet::output::html
