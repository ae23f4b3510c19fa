#include "cli/commands.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> command_line(argv, argv + argc);
  if (command_line.empty()) command_line.emplace_back("gpuvet");
  return gpuvet::cli::main(command_line);
}
