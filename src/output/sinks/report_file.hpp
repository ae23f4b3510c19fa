// A file that --report names.
#pragma once

#include "os/files.hpp"
#include "output/formats.hpp"

namespace gpuvet::output {

// A file that is replaced as a whole.
class OutputFile {
 public:
  // Throws a UsageError now for a path that could not be written after the run.
  explicit OutputFile(const std::string& path);

  // All or nothing: on failure it throws std::system_error, and an earlier file is untouched.
  // Without `sync`, a power cut may lose it.
  void write_text(std::string_view text, bool sync = true) const {
    os::replace_file(folder_, name_, text, 0644, sync);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  os::Descriptor folder_;
  std::string name_;
};

// One whose extension names the format of a report.
class ReportFile {
 public:
  explicit ReportFile(const std::string& path) : format_(&format_for_file(path)), file_(path) {}

  void write(const Report& report) const { file_.write_text(format_->render(report, {.verbose = true})); }

  [[nodiscard]] const std::string& path() const { return file_.path(); }

 private:
  const Format* format_;
  OutputFile file_;
};

// Says on standard error that `place` could not be written, and returns the same sentence.
std::string announce_unwritten(const std::string& place, const std::string& cause);

}  // namespace gpuvet::output
