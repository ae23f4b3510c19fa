// The kernel's log since boot, which most users may not read.
#pragma once

#include "os/files.hpp"

namespace gpuvet::os {

// What advice calls the place where this system logs its drivers' troubles.
extern const std::string_view log_name;

class KernelLog {
 public:
  explicit KernelLog(const std::filesystem::path& root);

  [[nodiscard]] bool is_readable() const { return static_cast<bool>(file_); }
  // The lines that have come since the last call. It never waits.
  std::vector<std::string> read_new();

 private:
  Descriptor file_;
};

}  // namespace gpuvet::os
