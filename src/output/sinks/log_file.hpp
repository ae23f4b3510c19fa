// The file that --log names.
#pragma once

#include "output/sinks/async_writer.hpp"
#include "serialize/log.hpp"

namespace gpuvet::output {

class LogFile {
 public:
  // Throws a UsageError for a path that cannot be appended to, or that holds anything but a log.
  explicit LogFile(const std::string& path);

  // Never waits for the disk.
  void add(const Event& event) { writer_.send(filter_.line_for(event)); }

  // Ends the run's record, and waits for the disk until that time. Returns the cause of a failure.
  std::optional<std::string> end(const Report& report, Seconds until);

 private:
  LogFilter filter_;
  AsyncWriter writer_;
};

}  // namespace gpuvet::output
