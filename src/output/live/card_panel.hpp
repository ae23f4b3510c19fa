// The lines under a card's name in the live display of a long run, for somebody who is moving its clocks.
#pragma once

#include <deque>

#include "model/report.hpp"

namespace gpuvet::output {

class CardPanel {
 public:
  struct Line {
    std::string text;
    bool is_urgent = false;  // it stays when the terminal has no room for the others
  };

  // For each of the device's progress events.
  void follow(const event::Progress& step, const DeviceReport& device, Seconds time);

  // Each fits 79 columns.
  [[nodiscard]] std::vector<Line> lines(const DeviceReport& device, Seconds now) const;

 private:
  struct Point {
    std::string check;
    const char* unit = "";
    Seconds time{0};
    TimedWork work;
    bool is_full = false;
  };

  [[nodiscard]] std::string describe_rates(Seconds now) const;

  std::deque<Point> points_;
  std::map<std::string, double> best_rates_;  // by check, since checks differ by design
};

}  // namespace gpuvet::output
