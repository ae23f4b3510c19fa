#include "cli/commands.hpp"
#include "compat/tools.hpp"
#include "os/system.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> command_line = gpuvet::os::command_line(argc, argv);
  if (command_line.empty()) command_line.emplace_back("gpuvet");
  if (const std::optional<int> status = gpuvet::compat::main(command_line)) return *status;
  return gpuvet::cli::main(command_line);
}
