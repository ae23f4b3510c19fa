// Where a watch's findings go: standard output, the Prometheus file and the operator's command. None of them
// can hold up the watch.
#pragma once

#include "output/sinks/finding_command.hpp"
#include "output/sinks/sinks.hpp"

namespace gpuvet::output {

class WatchSinks {
 public:
  // Throws a UsageError. It reads `state` whenever it writes.
  WatchSinks(const WatchState& state, bool as_json, const std::vector<std::string>& reports,
             const std::optional<std::string>& command);

  void notify(const Notice& notice);

  // Returns false once standard output has no reader.
  bool tick(bool is_due);

  // Writes what is left, and waits for the commands. Returns whether all was written.
  bool finish();

 private:
  const WatchState& state_;
  bool as_json_;
  Sinks<WatchState> files_;
  std::optional<FindingCommand> command_;
  std::deque<std::string> lines_;  // for which standard output has no room yet
  bool lost_lines_ = false;
};

}  // namespace gpuvet::output
