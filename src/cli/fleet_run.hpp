// gpuvet fleet run: the same test on many nodes, through Slurm.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace gpuvet::cli {

struct FleetRunOptions {
  std::string nodes, partition, output;
  std::optional<std::string> concurrency, start_timeout, timeout, copy_to, program;
  std::vector<std::string> srun_options;
  std::vector<std::string> arguments;  // for gpuvet on each node
  bool drain = false;
  bool quiet = false;

  std::optional<std::string> on_node;  // "copy" or "installed", in the process that a job starts
};

// Adds the subcommand `run` to `fleet`.
void define_fleet_run(CLI::App& fleet, FleetRunOptions& options);

int fleet_run_command(const FleetRunOptions& options);

}  // namespace gpuvet::cli
