// One exclusive Slurm job a node, and what came of each.
#pragma once

#include "fleet/slurm/slurm.hpp"

namespace gpuvet::fleet {

// A node that gave no report.
struct MissingNode {
  std::string name;
  std::string reason;
};

// A node prints this line on standard error as it begins, which ends the start timeout.
inline constexpr std::string_view started_line = "gpuvet: started on the node\n";

struct Launch {
  std::vector<std::string> arguments;  // for gpuvet on each node; they must make it print JSON
  std::vector<std::string> srun_options;
  std::string program;
  std::optional<std::string> copy_folder;  // nothing where the nodes have `program` already
  std::size_t concurrency = 32;
  Seconds start_timeout{120};
  Seconds timeout{300};  // from the start on the node
};

struct LaunchObserver {
  std::function<void(const SlurmNode&, Report)> reported;
  std::function<void(const MissingNode&)> missing;
  std::function<void(const std::string&)> warning;
  std::function<bool()> wants_stop;
};

// Tells the observer of every node exactly once, and leaves no job behind.
void launch_jobs(const Launch& launch, std::vector<SlurmNode> nodes, const LaunchObserver& observer);

}  // namespace gpuvet::fleet
