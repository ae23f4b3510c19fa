// gpuvet fleet run: the same test on many nodes through Slurm, with a saved report and a line for each.
#pragma once

#include "fleet/slurm/launch.hpp"

namespace gpuvet::fleet {

struct RunSettings {
  std::string nodes, partition, output;
  std::vector<std::string> files_in_use;  // by the nodes, which may share this file system
  bool drain = false;
  bool quiet = false;
};

// Returns the exit status. With `expects_every_gpu`, a node that shows fewer GPUs than Slurm gives it does
// not pass.
int run_on_nodes(const RunSettings& options, const Launch& launch, bool expects_every_gpu);

}  // namespace gpuvet::fleet
