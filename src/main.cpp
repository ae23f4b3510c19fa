#include "cli/commands.hpp"
#include "compat/tools.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> command_line(argv, argv + argc);
  if (command_line.empty()) command_line.emplace_back("gpuvet");
  if (const std::optional<int> status = gpuvet::compat::main(command_line)) return *status;
  return gpuvet::cli::main(command_line);
}
