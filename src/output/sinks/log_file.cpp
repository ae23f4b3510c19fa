#include "output/sinks/log_file.hpp"

#include "os/append_file.hpp"

namespace gpuvet::output {
namespace {

AsyncWriter::Write appender_to(const std::string& path) {
  const auto file = std::make_shared<os::AppendFile>(path);
  // As it will begin once this run is in it, so that a torn first line is taken.
  if (const std::string head = file->head(64);
      !head.empty() && !begins_like_log(head + "\n" + R"({"time":)")) {
    throw UsageError("it holds something other than a log; name another file");
  }
  return [file](const std::string& lines) { return file->append(lines); };
}

}  // namespace

LogFile::LogFile(const std::string& path) : writer_(appender_to(path)) {}

std::optional<std::string> LogFile::end(const Report& report, Seconds until) {
  writer_.send(closing_log_line(report));
  return writer_.flush(until);
}

}  // namespace gpuvet::output
