#include "cli/log_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "model/folders.hpp"

namespace gpuvet::cli {
namespace {

std::string read_at(const Descriptor& file, off_t offset, std::size_t size_bytes) {
  std::string text(size_bytes, '\0');
  const ssize_t got = ::pread(file.get(), text.data(), text.size(), offset);
  text.resize(got > 0 ? got : 0);
  return text;
}

Descriptor open_log_folder(const std::filesystem::path& path) {
  try {
    return open_folder(path.parent_path());
  } catch (const std::runtime_error& error) {
    throw UsageError(std::string("cannot write it: ") + error.what());
  }
}

// A log is appended to in place and read back as evidence, so nobody else may have chosen the file or its
// text.
void require_own_file(const struct stat& facts) {
  if (!S_ISREG(facts.st_mode)) throw UsageError("it is a link, a folder or a device; name a plain file");
  if (facts.st_nlink > 1) throw UsageError("it has a second name, a hard link; name another file");
  if (!is_trusted(facts.st_uid) || (facts.st_mode & S_IWOTH) != 0)
    throw UsageError("it is another user's, or anyone may write it; name a file of your own");
}

struct OpenLog {
  Descriptor file;
  Descriptor folder;  // until it is synced; without that, a freeze could lose a new file's name
  bool torn = false;

  explicit OpenLog(const std::filesystem::path& path) {
    const Descriptor place = open_log_folder(path);
    file = Descriptor(::openat(place.get(), path.has_filename() ? path.filename().c_str() : ".",
                               O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                               0644));
    if (!file && errno != ELOOP && errno != EISDIR)
      throw UsageError(std::string("cannot write it: ") + std::strerror(errno));
    struct stat facts {};
    ::fstat(file.get(), &facts);
    require_own_file(facts);
    if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw UsageError("another run is writing it; give each its own log");
    }
    // As it will begin once this run is in it, so that a torn first line is taken.
    const std::string head = read_at(file, 0, 64);
    if (!head.empty() && !begins_like_log(head + "\n" + R"({"time":)")) {
      throw UsageError("it holds something other than a log; name another file");
    }
    if (::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, facts.st_size, 4096) != 0 &&
        (errno == ENOSPC || errno == EDQUOT)) {
      throw UsageError(std::string("cannot write it: ") + std::strerror(errno));
    }
    torn = facts.st_size > 0 && read_at(file, facts.st_size - 1, 1) != "\n";
    folder = Descriptor(::openat(place.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  }

  bool append(const std::string& lines) {
    if (std::exchange(torn, false) && !write_all(file.get(), "\n")) return false;
    if (!write_all(file.get(), lines) || ::fdatasync(file.get()) != 0) return false;
    if (folder) ::fsync(std::exchange(folder, {}).get());
    return true;
  }
};

}  // namespace

LogFile::LogFile(const std::string& path)
    : outlet_(
          [log = std::make_shared<OpenLog>(path)](const std::string& lines) { return log->append(lines); }) {}

std::optional<std::string> LogFile::end(const Report& report, Seconds until) {
  outlet_.send(closing_log_line(report));
  return outlet_.flush(until);
}

}  // namespace gpuvet::cli
