// Slurm's client programs, started without a shell.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/files.hpp"
#include "model/quantity.hpp"

namespace gpuvet::fleet {

// A program from PATH. It is asked to end if we die, which makes srun cancel its job.
class SlurmClient {
 public:
  // Throws std::system_error.
  explicit SlurmClient(const std::vector<std::string>& command);
  SlurmClient(const SlurmClient&) = delete;
  SlurmClient& operator=(const SlurmClient&) = delete;
  ~SlurmClient();

  // Never blocks. 128+n where signal n ended it.
  std::optional<int> exit_status();
  void ask_to_end();

  // All so far, up to a limit.
  [[nodiscard]] std::string output() const;
  [[nodiscard]] std::string errors() const;
  [[nodiscard]] bool wrote_too_much() const;

 private:
  int id_ = -1;
  Descriptor output_;
  Descriptor errors_;
  std::optional<int> status_;
};

// Runs a short command and returns its output. Throws std::runtime_error with the program's own complaint.
std::string ask_slurm(const std::vector<std::string>& command);

// The last few lines, as one printable line.
std::string last_words(std::string_view errors);

}  // namespace gpuvet::fleet
