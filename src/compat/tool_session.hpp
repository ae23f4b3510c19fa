// What every older tool's front needs: the devices, a supervised run, its two streams and --report.
#pragma once

#include "cli/commands.hpp"
#include "compat/arguments.hpp"
#include "os/system.hpp"
#include "output/sinks/report_sinks.hpp"
#include "supervisor/supervisor.hpp"

namespace gpuvet::compat {

// A device as the older tool numbers it.
struct NumberedDevice {
  std::size_t number = 0;
  DeviceInfo info;
};

// A flag such as --help has done all that was asked for.
struct Answered {
  int status = 0;
};

class ToolSession {
 public:
  // It gets the events of devices, each with its device's place among those of the run.
  using Observer = std::function<void(std::size_t place, const Event&)>;

  explicit ToolSession(std::vector<std::string> command_line);

  // These never wait for the reader, which would stall the watchdog.
  void print(std::string_view text) { out_.send(text); }
  void print_error(std::string_view text);
  // Returns whether standard output took everything.
  bool flush();

  // With --report FILE and --seed N, which gpuvet adds to each tool.
  void read(Arguments& arguments, std::vector<Flag> flags, const std::vector<Flag>& operands = {});
  // Prints the tool's help and that of those two, and throws Answered.
  [[noreturn]] void help(const std::string& text, int status = 0);

  const DeviceInventory& inventory();
  std::vector<std::string> platform_order();
  // Every GPU, or the one with this number; none where there is no GPU at all.
  std::vector<NumberedDevice> gpus(std::optional<std::uint64_t> number);
  // Why there is no GPU, and the fix.
  std::string explain_absence();

  // `plan` gets its seed here. The observer may call stop().
  Report run(Plan plan, const std::vector<NumberedDevice>& devices, bool every_gpu, const Observer& observer);
  void stop() { stopping_ = true; }

 private:
  RunRequest request_;
  output::ReportSinks files_;
  output::AsyncWriter out_;
  output::AsyncWriter errors_;
  bool stopping_ = false;
};

// The findings of a run as lines, the weightiest with its next step.
std::string explain(const Report& report, const std::vector<NumberedDevice>& devices);

// The place in `devices` of the one with this DeviceInfo::index.
std::size_t place_of(const std::vector<NumberedDevice>& devices, std::uint32_t index);

// memtestCL names a device by a platform and a place in it. This prints the platforms and the chosen one's
// devices, and throws a UsageError where there is no such device.
NumberedDevice choose_memtestcl_device(ToolSession& session, std::optional<std::uint64_t> platform,
                                       std::optional<std::uint64_t> device);

}  // namespace gpuvet::compat
