// The files that a command writes, and the rules that keep it from losing one.
#pragma once

#include "os/files.hpp"

namespace gpuvet::output {

// The files that one command reads and writes. A file is the same under any link or spelling of its path.
class FileUses {
 public:
  explicit FileUses(std::vector<std::string> inputs = {}) : inputs_(std::move(inputs)) {}

  // Each throws a UsageError for a place that is in use already, and touches nothing.
  void add_output(const std::string& option, const std::string& path);
  // For a folder that gets files with this extension. It comes after all the files.
  void check_folder(const std::string& path, std::string_view extension) const;

 private:
  struct Output {
    std::string option;
    std::string path;
  };

  std::vector<std::string> inputs_;
  std::vector<Output> outputs_;
};

// Throws a UsageError now for a folder that could not be written after the work. `create` is as for
// os::open_folder.
os::Descriptor open_for_output(const std::filesystem::path& path,
                               std::optional<unsigned> create = std::nullopt);

// A file that is replaced as a whole.
class OutputFile {
 public:
  // Throws a UsageError now for a path that could not be written after the work, or that holds an event log.
  // Only with `is_run_report` may it take the place of a run's report.
  explicit OutputFile(const std::string& path, bool is_run_report = true);

  // All or nothing: on failure it throws std::system_error, and an earlier file is untouched.
  // Without `sync`, a power cut may lose it.
  void write_text(std::string_view text, bool sync = true) const {
    os::replace_file(folder_, path_.filename().string(), text, 0644, sync);
  }

  // The same, but if an earlier command left the report of a failure there, a copy of that is kept.
  void write_keeping_failure(std::string_view text, bool sync = true);

 private:
  os::Descriptor folder_;
  std::filesystem::path path_;
  bool is_written_ = false;
};

}  // namespace gpuvet::output
