// Everywhere that a report goes: standard output, --report files, --log and the exit status.
#pragma once

#include "cli/log_file.hpp"
#include "cli/options.hpp"
#include "cli/report_file.hpp"
#include "output/ocp.hpp"

namespace gpuvet::cli {

class Delivery {
 public:
  // Throws a UsageError for a place that cannot be written. The deadline is by monotonic_now().
  explicit Delivery(const Options& options, std::optional<Seconds> deadline = std::nullopt);

  // Never waits for a disk or a reader.
  void follow(const Event& event, const Report& so_far);

  // Returns the exit status. A place that cannot be written changes the verdict in all the others.
  int deliver(Report report);

 private:
  void record(Report& report);
  bool show(const Report& report);

  const Options& options_;
  std::optional<Seconds> deadline_;
  const output::Format& format_;
  std::vector<ReportFile> files_;
  std::optional<LogFile> log_;
  output::OcpStream ocp_;
  std::optional<Outlet> stream_;
};

}  // namespace gpuvet::cli
