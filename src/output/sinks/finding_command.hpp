// Runs the command of --on-finding for each finding, one at a time, while the watch goes on. The finding is
// in its environment and never in its text.
#pragma once

#include "analysis/watched_card.hpp"
#include "os/process.hpp"

namespace gpuvet::output {

class FindingCommand {
 public:
  explicit FindingCommand(std::string line) : line_(std::move(line)) {}

  // `notice` has a finding, and `json` is its line.
  void add(const Notice& notice, const std::string& json);

  // Never blocks. Returns whether any run is under way or waiting.
  bool poll();

 private:
  struct Run {
    std::string code;
    std::vector<std::string> variables;
  };

  void complain(const std::string& code, const std::string& what) const;

  std::string line_;
  std::deque<Run> runs_;  // the first may be under way
  std::optional<os::ShellProcess> process_;
  Seconds began_{0};
};

}  // namespace gpuvet::output
