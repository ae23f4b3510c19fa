// Where a summary of many reports goes: standard output and the files of --report.
#pragma once

#include "output/sinks/report_file.hpp"

namespace gpuvet::fleet {

class SummarySinks {
 public:
  // The first of `formats` is text; each other name is an extension too. Throws a UsageError.
  SummarySinks(const std::vector<std::string>& formats, const std::optional<std::string>& format,
               const std::vector<std::string>& reports);

  // `render` is given the name of a format. Returns whether all was written.
  [[nodiscard]] bool write(const std::function<std::string(const std::string&)>& render) const;

 private:
  std::string format_;
  std::vector<std::pair<std::string, output::OutputFile>> files_;
};

}  // namespace gpuvet::fleet
