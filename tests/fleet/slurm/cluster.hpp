// A real slurmctld and several slurmd. They live in namespaces of their own, so every port is free, nothing
// but loopback exists, and no daemon or job outlives the test.
#pragma once

#include <functional>

#include "support/program.hpp"

namespace gpuvet::test {

// Moves this process into the network namespace. Returns why no cluster can run here, if none can.
std::optional<std::string> isolate_for_cluster();

void write_script(const Scratch& folder, const std::string& name, const std::string& body);

class Cluster {
 public:
  // Throws unless every node comes up. `settings` are lines for slurm.conf.
  Cluster(const Scratch& folder, const Words& nodes, const std::string& settings);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  [[nodiscard]] const Environment& environment() const { return environment_; }
  // `command` is split at spaces.
  [[nodiscard]] Outcome run(const std::string& command) const;
  // "STATE:REASON"
  [[nodiscard]] std::string state(const std::string& node) const;

 private:
  const Scratch& folder_;
  Environment environment_;
  std::optional<Child> daemons_;
};

}  // namespace gpuvet::test
