#include "output/live/card_panel.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/tuning.hpp"
#include "base/text.hpp"

namespace gpuvet::output {
namespace {

constexpr Seconds point_length{0.5};
constexpr std::size_t graph_columns = 32;

// The lowest bar stands for `floor` of the best rate.
std::string_view bar_for(double share, double floor) {
  constexpr std::array<std::string_view, 8> bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  return bars.at(std::lround(std::clamp((share - floor) / (1 - floor), 0.0, 1.0) * (bars.size() - 1)));
}

// Nothing where it is unknown.
std::string reading(std::string_view name, std::optional<double> value, std::string_view unit) {
  return value ? fmt::format("{} {:.0f}{}", name, *value, unit) : "";
}

std::string list_known(std::vector<std::string> readings) {
  std::erase(readings, "");
  return join(readings, ", ");
}

std::string describe_clocks(const Sample& sample) {
  return list_known({reading("core", sample.core_mhz, " MHz"), reading("memory", sample.memory_mhz, " MHz")});
}

std::string describe_temperatures(const Sample& sample) {
  return list_known(transformed(
      thermometers, [&](const Thermometer& one) { return reading(one.name, sample.*one.reading, " C"); }));
}

std::string describe_heat(const Sample& sample) {
  const std::string limit = sample.limit_watts ? fmt::format(" of {:.0f}", *sample.limit_watts) : "";
  return list_known(
      {describe_temperatures(sample),
       sample.fan_percent ? reading("fan", sample.fan_percent, "%") : reading("fan", sample.fan_rpm, " rpm"),
       sample.watts ? fmt::format("{:.0f}{} W", *sample.watts, limit) : ""});
}

std::string describe_error_count(const DeviceReport& device, Seconds now) {
  std::optional<Seconds> latest;
  for (const CheckResult& check : device.checks) latest = std::max(latest, check.last_error);
  return latest ? fmt::format("{}, the latest {} ago", device.wrong_words(), format_time(now - *latest))
                : "none in " + format_time(now);
}

std::string describe_moment(const ErrorMoment& moment) {
  return fmt::format("after {}, in {}{}", format_time(moment.time), moment.check,
                     moment.load_percent ? fmt::format(" at {:.0f}% load", *moment.load_percent) : "");
}

}  // namespace

void CardPanel::follow(const event::Progress& step, const DeviceReport& device, Seconds time) {
  const std::optional<TimedWork> work = recent_work(step);
  const auto check = std::ranges::find(device.checks, device.progress.check, &CheckResult::name);
  if (!work || check == device.checks.end()) return;
  if (points_.empty() || points_.back().is_full || points_.back().check != check->name) {
    points_.push_back({check->name, check->traits.heats ? "FLOP" : "B", time - work->time});
  }
  if (points_.size() > graph_columns) points_.pop_front();
  Point& point = points_.back();
  point.work.add(*work);
  point.is_full = time - point.time >= point_length;
  if (point.is_full) best_rates_[point.check] = std::max(best_rates_[point.check], point.work.rate());
}

std::string CardPanel::describe_rates(Seconds now) const {
  if (points_.empty()) return "";
  std::map<std::string, double> best = best_rates_;
  for (const Point& point : points_) best[point.check] = std::max(best[point.check], point.work.rate());
  const std::vector<double> shares =
      transformed(points_, [&](const Point& point) { return point.work.rate() / best.at(point.check); });
  // A few percent must show, and noise must not fill the graph.
  const double floor = std::min(0.9, std::ranges::min(shares));
  std::string graph;
  for (const double share : shares) graph += bar_for(share, floor);
  const Point& latest = points_.back();
  const std::string present =
      now - latest.time < Seconds(5) ? format_rate(latest.work.rate(), latest.unit) : "none now";
  return fmt::format("{:<35} {}",
                     fmt::format("{}, best {}", present, format_rate(best.at(latest.check), latest.unit)),
                     graph);
}

std::vector<CardPanel::Line> CardPanel::lines(const DeviceReport& device, Seconds now) const {
  std::vector<Line> lines;
  const auto add = [&](std::string_view label, const std::string& text, bool is_urgent = false) {
    if (!text.empty()) lines.push_back({fmt::format("  {:<7} {}", label, text), is_urgent});
  };
  const auto add_moment = [&](std::string_view label, const ErrorMoment& moment, bool is_urgent) {
    add(label, describe_moment(moment), is_urgent);
    if (const std::optional<Sample>& sample = moment.sample)
      add("", list_known({describe_clocks(*sample), describe_temperatures(*sample)}), is_urgent);
  };
  add("Rate", describe_rates(now));
  if (const std::optional<Sample> sample = device.health.current_sample(now)) {
    add("Clocks", describe_clocks(*sample));
    add("Heat", describe_heat(*sample));
  }
  if (const std::optional<BandwidthLoss> loss = bandwidth_loss(device)) {
    add("Warning",
        fmt::format("memory clock too high: {:.0f}% slower at {:.0f} MHz than at {:.0f} MHz",
                    100 * (1 - loss->high_rate / loss->low_rate), loss->high_mhz, loss->low_mhz),
        true);
  }
  const std::vector<ErrorMoment>& moments = device.tuning.errors;
  add("Errors", describe_error_count(device, now), !moments.empty());
  if (!moments.empty()) add_moment("Latest", moments.back(), true);
  if (moments.size() > 1) add_moment("First", moments.front(), false);
  return lines;
}

}  // namespace gpuvet::output
