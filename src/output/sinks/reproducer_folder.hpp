// The folder that --reproducer names.
#pragma once

#include "model/report.hpp"
#include "os/files.hpp"

namespace gpuvet::output {

class ReproducerFolder {
 public:
  static constexpr std::string_view extension = ".c";

  // Makes the folder. Throws a UsageError now for one that could not be written after the run.
  explicit ReproducerFolder(const std::string& path);

  // Keeps the first program of each device and check.
  void follow(const Event& event, const Report& so_far);
  // Names each file on standard error. Throws std::system_error.
  void write();

 private:
  std::filesystem::path path_;
  os::Descriptor folder_;
  std::map<std::string, std::string> programs_;  // by file name
};

}  // namespace gpuvet::output
