#include "output/sinks/report_file.hpp"

#include <fmt/format.h>

#include "os/folders.hpp"
#include "output/sinks/console.hpp"

namespace gpuvet::output {

OutputFile::OutputFile(const std::string& path)
    : path_(path), name_(std::filesystem::path(path).filename().string()) {
  std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (folder.empty()) folder = ".";
  try {
    folder_ = os::open_folder(folder);
    os::require_writable(folder_);
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("cannot write in {}: {}", folder.string(), error.what()));
  }
  os::require_plain_or_absent(folder_, name_);
}

std::string announce_unwritten(const std::string& place, const std::string& cause) {
  std::string message = fmt::format("{} could not be written: {}.", place, cause);
  print_error(message);
  return message;
}

}  // namespace gpuvet::output
