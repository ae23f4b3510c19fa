// Temperature, power, clock and rate, over one axis of time.
#include <cmath>

#include "base/text.hpp"
#include "output/html/parts.hpp"
#include "output/html/plot.hpp"
#include "output/wording.hpp"

namespace gpuvet::output::html {
namespace {

// A card at its power limit is working as designed.
bool is_slowed(const Sample& sample) {
  return sample.slowdowns && std::ranges::any_of(*sample.slowdowns, [](Slowdown slowdown) {
           return slowdown != Slowdown::power_limit;
         });
}

void add_ticks(TimeAxis& axis) {
  constexpr int most_ticks = 7;
  const double unit = axis.length > 4 * 3600 ? 3600 : axis.length > 200 ? 60 : 1;
  const char* name = unit > 60 ? "h" : unit > 1 ? "min" : "s";
  double step = std::pow(10, std::floor(std::log10(axis.length / unit / most_ticks)));
  for (const double factor : {2.0, 2.5, 2.0}) {
    if (step * unit * most_ticks < axis.length) step *= factor;
  }
  for (int tick = 0; tick <= most_ticks && tick * step * unit <= axis.length; ++tick) {
    axis.add_tick(Seconds(tick * step * unit), fmt::format("{:g} {}", tick * step, name));
  }
}

// Which family of checks ran when.
Html family_strip(const std::vector<Sample>& samples, const TimeAxis& axis) {
  const auto family_at = [&](std::size_t index) { return family_of(samples[index].check.value_or("")); };
  Html spans;
  for (std::size_t first = 0, next = 0; first < samples.size(); first = next) {
    const std::string family = family_at(first);
    if (family.empty()) {
      ++next;
      continue;
    }
    // A sample between two checks belongs to the family before it.
    while (next < samples.size() && (family_at(next) == family || family_at(next).empty())) ++next;
    const double left = axis.percent(samples[first].time);
    const double width =
        std::max(0.0, (next < samples.size() ? axis.percent(samples[next].time) : 100) - left);
    const bool fits = width > static_cast<double>(family.size());
    spans +=
        fill(R"(<rect class="ground grid" x="{:.2f}%" width="{:.2f}%" height="20"><title>{}</title></rect>)",
             left, width, family);
    if (fits) {
      spans += fill(R"(<text{} x="{:.2f}%" y="14" text-anchor="middle">{}</text>)",
                    Html{width < 15 ? " class=\"minor\"" : ""}, left + width / 2, family);
    }
  }
  if (spans.empty()) return {};
  return fill(
      "<figure class=\"plot lead\"><svg height=\"20\" role=\"img\" aria-label=\"The checks that "
      "ran\">{}</svg></figure>\n",
      spans);
}

}  // namespace

Html timeline_section(const DeviceReport& device, Seconds length) {
  const Health& health = device.health;
  const std::vector<Sample>& samples = health.samples;
  TimeAxis axis{.length = std::max({length.count(), samples.empty() ? 0 : samples.back().time.count(), 0.1})};
  add_ticks(axis);
  std::vector<std::string> legend;
  for (std::size_t index = 1; index < samples.size(); ++index) {
    if (!is_slowed(samples[index - 1]) || !is_slowed(samples[index])) continue;
    const double left = axis.percent(samples[index - 1].time);
    axis.behind += fill(R"(<rect class="slowed" x="{:.2f}%" width="{:.2f}%" height="{}"/>)", left,
                        std::max(0.0, axis.percent(samples[index].time) - left), plot_height);
    legend = {"In the shaded times, heat or a hardware signal held the clocks down."};
  }
  std::optional<Seconds> first_error;
  for (const CheckResult& check : device.checks) {
    if (check.first_error) first_error = std::min(*check.first_error, first_error.value_or(Seconds::max()));
  }
  if (first_error) {
    axis.add_mark(*first_error);
    legend.push_back(
        fmt::format("The upright line is the first wrong word, at {}.", format_time(*first_error)));
  }
  for (const auto& [cause, time] : health.slowed) {
    if (time > Seconds(0)) legend.push_back(fmt::format("Slowdown ({}): {}.", cause, format_time(time)));
  }

  Html plots;
  std::vector<std::string> missing;
  // Returns whether there was a reading. `scale` is the size of the trace's unit.
  const auto add_if_read = [&](Trace trace, std::optional<double> Sample::*field, double scale = 1) {
    for (const Sample& sample : samples)
      trace.points.emplace_back(sample.time, (sample.*field).value_or(NAN) / scale);
    const Html one = plot(trace, axis);
    plots += one;
    return !one.empty();
  };
  const auto add = [&](const Trace& trace, std::optional<double> Sample::*field, double scale = 1) {
    if (!add_if_read(trace, field, scale)) missing.push_back(to_lower(trace.title));
  };
  const bool tera =
      std::ranges::any_of(samples, [](const Sample& sample) { return sample.flops_per_second >= 1e12; });
  add({"Temperature", "\u00b0C", health.celsius}, &Sample::celsius);
  // Many cards lack these two, so their absence is not mentioned.
  add_if_read({"Junction temperature", "\u00b0C", health.junction_celsius}, &Sample::junction_celsius);
  add_if_read({"Memory temperature", "\u00b0C", health.memory_celsius}, &Sample::memory_celsius);
  add({"Power", "W", health.watts, health.limit_watts}, &Sample::watts);
  add({"Core clock", "MHz", health.core_mhz}, &Sample::core_mhz);
  add({"Data rate", "GB/s"}, &Sample::bytes_per_second, 1e9);
  add({"Arithmetic rate", tera ? "TFLOP/s" : "GFLOP/s"}, &Sample::flops_per_second, tera ? 1e12 : 1e9);
  if (plots.empty()) return fill("<h3>Over time</h3>\n<p class=\"muted\">No sensor could be read.</p>\n");
  if (health.memory_mhz)
    legend.push_back(fmt::format("The memory clock reached {:.0f} MHz.", health.memory_mhz->highest));
  if (!missing.empty()) legend.push_back(fmt::format("Not recorded: {}.", join(missing, ", ")));
  return fill("<h3>Over time</h3>\n{}{}<p class=\"muted\">{}</p>\n", family_strip(samples, axis), plots,
              join(legend, " "));
}

}  // namespace gpuvet::output::html
