// Shows a run as it goes: a live line for each device on a terminal, and whole plain lines elsewhere.
#pragma once

#include "model/report.hpp"

namespace gpuvet::output {

// How much of one pass is done, with each check weighed by its usual time.
double share_of_pass(const Plan& plan, const std::string& check, double fraction);
// Wrong words, in all its checks.
std::uint64_t errors_of(const DeviceReport& device);

struct Terminal {
  std::size_t columns = 80;
  std::size_t rows = 24;
};

class Progress {
 public:
  using Write = std::function<void(const std::string&)>;
  using Measure = std::function<std::optional<Terminal>()>;  // nothing where it is not a terminal

  Progress(Write write, Measure measure) : write_(std::move(write)), measure_(std::move(measure)) {}

  void show(const Event& event, const Report& report);

 private:
  struct Lane {
    std::string check;
    std::uint64_t pass = 0;
    double fraction = 0;
    std::string rate;
    std::optional<Seconds> began;
    Seconds last_line{0};
    bool building = false;
    bool finished = false;
  };

  static void follow(Lane& lane, const Event& event);
  static std::string status(const Lane& lane, const DeviceReport& device, const Report& report);
  void log(Lane& lane, const Event& event, const DeviceReport& device, const Report& report);
  void draw(const Report& report, const Terminal& terminal, bool last);

  Write write_;
  Measure measure_;
  std::map<std::uint32_t, Lane> lanes_;
  std::size_t drawn_lines_ = 0;
};

}  // namespace gpuvet::output
