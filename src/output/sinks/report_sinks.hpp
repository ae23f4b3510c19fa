// Everywhere that a report goes: --reproducer, --report files, --log and standard output. A sink never
// changes the report.
#pragma once

#include "output/sinks/log_file.hpp"
#include "output/machine/ocp.hpp"
#include "output/sinks/report_file.hpp"
#include "output/sinks/reproducer_folder.hpp"
#include "output/machine/status_line.hpp"

namespace gpuvet::output {

struct SinkOptions {
  std::optional<std::string> format;
  std::optional<ExitStyle> exit_style;
  bool verbose = false;
  std::vector<std::string> reports;
  std::optional<std::string> log;
  std::optional<std::string> reproducers;
  std::optional<std::string> input;  // a file that is read, which no report may replace
};

class ReportSinks {
 public:
  // None, not even standard output.
  ReportSinks() = default;
  // Throws a UsageError for a place that cannot be written. The deadline is by monotonic_now().
  explicit ReportSinks(SinkOptions options, std::optional<Seconds> deadline = std::nullopt);

  void add_file(const std::string& path);

  // Whether standard output gets lines during the run.
  [[nodiscard]] bool streams() const { return streams_ocp_; }

  // Never waits for a disk or a reader.
  void follow(const Event& event, const Report& so_far);

  // Writes to each in turn, standard output last. At the first that fails it stops, drops that one, and
  // returns a sentence on it.
  std::optional<std::string> write(const Report& report);

 private:
  std::string last_text(const Report& report);
  bool show(const Report& report);

  SinkOptions options_;
  std::optional<Seconds> deadline_;
  const Format* format_ = nullptr;  // of standard output
  std::vector<ReportFile> files_;
  std::optional<LogFile> log_;
  std::optional<ReproducerFolder> reproducers_;
  bool streams_ocp_ = false;
  OcpStream ocp_;
  std::optional<AsyncWriter> stream_;
};

}  // namespace gpuvet::output
