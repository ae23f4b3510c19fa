// Usage: gpuvet_write_manual FOLDER LINK_NAME...
#include <filesystem>
#include <fstream>
#include <iostream>

#include "cli/manual/manual.hpp"

int main(int argc, char** argv) {
  using namespace gpuvet;
  if (argc < 3) {
    std::cerr << "Usage: gpuvet_write_manual FOLDER LINK_NAME...\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const std::vector<std::string> links(argv + 2, argv + argc);
  cli::Syntax program = cli::program_syntax();
  for (cli::Syntax& command : program.commands) {
    if (command.name == "compat" && !command.operands.empty()) command.operands.front().choices = links;
  }

  const auto write = [&folder](const char* name, const std::string& text) {
    if (std::ofstream(folder / name) << text << std::flush) return true;
    std::cerr << folder / name << " could not be written\n";
    return false;
  };
  std::filesystem::create_directories(folder);
  const bool written = write("gpuvet.1", manual::man_page(program, links)) &&
                       write("gpuvet.bash", manual::bash_completion(program)) &&
                       write("_gpuvet", manual::zsh_completion(program));
  return written ? 0 : 1;
}
