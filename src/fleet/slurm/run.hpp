// gpuvet fleet run: the same test on many nodes through Slurm, with a saved report and a line for each.
#pragma once

#include "fleet/slurm/slurm.hpp"
#include "os/signals.hpp"

namespace gpuvet::fleet {

// A node prints this line on standard error as it begins, which ends the start timeout.
inline constexpr std::string_view started_line = "gpuvet: started on the node\n";

// And this one after the report of a failure, if it then waits for its job to be cancelled.
inline constexpr std::string_view holding_line = "gpuvet: holding the node until it is drained\n";

struct Launch {
  std::vector<std::string> arguments;  // for gpuvet on each node; they must make it print JSON
  std::vector<std::string> srun_options;
  std::string program;
  std::optional<std::string> copy_folder;  // nothing where the nodes have `program` already
  bool holds_failed_node = false;          // so that no waiting job starts there before the drain
  std::size_t concurrency = 32;
  Seconds start_timeout{120};
  Seconds timeout{300};  // from the start on the node
};

struct LaunchObserver {
  std::function<void(const SlurmNode&)> submitting;  // it may throw std::runtime_error, to leave the node out
  std::function<void(const SlurmNode&)> started;
  std::function<void(const SlurmNode&, Report)> reported;
  std::function<void(const SlurmNode&, const std::string& reason)> missing;
};

// Tells the observer of every node exactly once, and leaves no job behind. Returns the signal that stopped
// it.
std::optional<int> launch_jobs(const Launch& launch, std::vector<SlurmNode> nodes,
                               const LaunchObserver& observer, os::Signals& signals);

struct RunSettings {
  std::string nodes, partition, output;
  std::vector<std::string> files_in_use;  // by the nodes, which may share this file system
  bool drain = false;
  bool resume = false;
  bool quiet = false;
};

// Returns the exit status. With `expects_every_gpu`, a node that shows fewer GPUs than Slurm gives it does
// not pass.
int run_on_nodes(const RunSettings& options, const Launch& launch, bool expects_every_gpu);

}  // namespace gpuvet::fleet
