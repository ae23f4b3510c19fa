// A quantity over time, as a figure in SVG.
#pragma once

#include "model/health.hpp"
#include "output/html/markup.hpp"

namespace gpuvet::output::html {

inline constexpr int plot_height = 64;

// What several plots share. It begins at zero.
struct TimeAxis {
  double length = 1;  // in seconds
  Html behind;        // the grid, and shaded times
  Html above;         // marks
  Html labels;

  [[nodiscard]] double percent(Seconds time) const {
    return std::clamp(100 * time.count() / length, 0.0, 100.0);
  }
  void add_tick(Seconds time, const std::string& label);
  void add_mark(Seconds time);
};

struct Trace {
  std::string title;
  std::string_view unit;
  std::optional<Range> range;  // where the points may miss its ends
  std::optional<double> limit;
  std::vector<std::pair<Seconds, double>> points;  // NaN where a reading is missing
  bool is_close_up = false;                        // the scale need not reach zero
  bool has_dots = false;                           // at every point
};

// Empty where it has no value.
Html plot(const Trace& trace, const TimeAxis& axis);

}  // namespace gpuvet::output::html
