// A file that --report names.
#pragma once

#include "output/formats.hpp"
#include "output/sinks/output_file.hpp"

namespace gpuvet::output {

// One whose extension names the format of a report.
class ReportFile {
 public:
  explicit ReportFile(const std::string& path)
      : format_(&format_for_file(path, all_formats())), file_(path) {}

  void write(const Report& report) const { file_.write_text(format_->render(report, {.verbose = true})); }

 private:
  const Format* format_;
  OutputFile file_;
};

}  // namespace gpuvet::output
