// Shows a run as it goes: a live line or panel for each device on a terminal, and whole plain lines
// elsewhere.
#pragma once

#include "model/report.hpp"
#include "os/console.hpp"
#include "output/live/card_panel.hpp"

namespace gpuvet::output {

class Progress {
 public:
  using Write = std::function<void(const std::string&)>;
  using Measure = std::function<std::optional<os::Terminal>()>;  // nothing where it is not a terminal

  Progress(Write write, Measure measure) : write_(std::move(write)), measure_(std::move(measure)) {}

  void show(const Event& event, const Report& report);

 private:
  struct DeviceState {
    std::string rate;              // the latest of the check that started last
    std::uint64_t told_bytes = 0;  // of tested memory, as the log last said
    std::optional<Seconds> began;
    Seconds last_line{0};
    CardPanel panel;
  };
  // Of what stands under each device's line.
  enum class Detail { panels, urgent, none };

  static std::string place(const DeviceState& state, const DeviceReport& device, const Report& report);
  static std::string status(const DeviceState& state, const DeviceReport& device, const Report& report);
  void log(DeviceState& state, const Event& event, const DeviceReport& device, const Report& report);
  std::vector<std::string> lines(const Report& report, std::size_t columns, Detail detail);
  void draw(const Report& report, const os::Terminal& terminal);

  Write write_;
  Measure measure_;
  std::map<std::uint32_t, DeviceState> states_;
  bool has_drawn_ = false;
};

}  // namespace gpuvet::output
