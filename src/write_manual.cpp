// Usage: gpuvet_write_manual FILE
#include <fstream>

#include "cli/manual/manual.hpp"

int main(int argc, char** argv) {
  const bool written = argc == 2 && std::ofstream(argv[1]) << gpuvet::manual::man_page() << std::flush;
  return written ? 0 : 1;
}
