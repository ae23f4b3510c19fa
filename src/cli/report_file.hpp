// A file that --report names.
#pragma once

#include "model/files.hpp"
#include "output/formats.hpp"

namespace gpuvet::cli {

class ReportFile {
 public:
  // Throws a UsageError now for a path that could not be written after the run.
  explicit ReportFile(const std::string& path);

  // All or nothing: on failure it throws std::system_error, and an earlier file is untouched.
  void write(const Report& report) const;
  void write_text(std::string_view text) const { replace_file(folder_, name_, text, 0644, true); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  const output::Format* format_;
  Descriptor folder_;
  std::string name_;
};

// Says on standard error, and in the report, that `place` could not be written.
void note_unwritten(Report& report, const std::string& place, const std::string& cause);

// A file that cannot be written is dropped from the list. That changes the verdict, so those written before
// it are written again.
void write_report_files(std::vector<ReportFile>& files, Report& report);

}  // namespace gpuvet::cli
