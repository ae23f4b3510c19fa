// From the options of `fleet run` to what each node is to run.
#pragma once

#include "cli/commands.hpp"
#include "fleet/launch.hpp"

namespace gpuvet::cli {

std::vector<std::string> node_command_line(std::vector<std::string> arguments);

// Throws the UsageError that every node would.
Options check_node_arguments(const FleetRunOptions& options);

fleet::Launch make_launch(const FleetRunOptions& options, const RunRequest& request);

}  // namespace gpuvet::cli
