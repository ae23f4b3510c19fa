#include "os/worker_process.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuvet::os {

std::vector<std::string> WorkerProcess::read_lines() {
  std::vector<std::string> lines = split(partial_line_ + drain(events_), '\n');
  partial_line_ = lines.back();
  lines.pop_back();
  return lines;
}

std::string WorkerProcess::read_output() { return drain(output_); }

void WorkerProcess::ask_to_stop() { write_all(control_.get(), "stop\n"); }

void WorkerProcess::tell(std::string_view line) { write_all(control_.get(), fmt::format(":{}\n", line)); }

}  // namespace gpuvet::os
