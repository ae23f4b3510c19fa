// Slurm's client programs, started without a shell.
#pragma once

#include "base/quantity.hpp"
#include "os/process.hpp"

namespace gpuvet::fleet {

struct SlurmClient : os::CapturedProcess {
  explicit SlurmClient(const std::vector<std::string>& command);
};

// Runs a short command and returns its output. Throws std::runtime_error with the program's own complaint.
std::string ask_slurm(const std::vector<std::string>& command);

// The last few lines, as one printable line.
std::string last_lines(std::string_view errors);

}  // namespace gpuvet::fleet
