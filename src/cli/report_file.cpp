#include "cli/report_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "cli/console.hpp"
#include "model/folders.hpp"
#include "model/verdict.hpp"

namespace gpuvet::cli {

ReportFile::ReportFile(const std::string& path)
    : path_(path),
      format_(&output::format_for_file(path)),
      name_(std::filesystem::path(path).filename().string()) {
  std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (folder.empty()) folder = ".";
  try {
    folder_ = open_folder(folder);
    // Only a real attempt tells: permissions say nothing of a full or read-only disk, or of /proc.
    const std::string trial = fmt::format(".gpuvet-{:08x}.trial", std::random_device{}());
    replace_file(folder_, trial, "\n", 0600, false);
    ::unlinkat(folder_.get(), trial.c_str(), 0);
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("cannot write in {}: {}", folder.string(), error.what()));
  }
  struct stat facts {};
  if (::fstatat(folder_.get(), name_.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != ENOENT) throw UsageError(std::strerror(errno));
  } else if (!S_ISREG(facts.st_mode)) {
    throw UsageError("it is a link, a folder or a device; name a plain file");
  }
}

void ReportFile::write(const Report& report) const { write_text(format_->render(report, {.verbose = true})); }

void note_unwritten(Report& report, const std::string& place, const std::string& cause) {
  const std::string message = fmt::format("{} could not be written: {}.", place, cause);
  print_error(message);
  amend(report, make_finding(cause::report_not_written, message));
}

void write_report_files(std::vector<ReportFile>& files, Report& report) {
  for (auto file = files.begin(); file != files.end();) {
    try {
      file->write(report);
      ++file;
    } catch (const std::system_error& error) {
      note_unwritten(report, file->path(), error.what());
      files.erase(file);
      file = files.begin();
    }
  }
}

}  // namespace gpuvet::cli
