#include "os/append_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/quantity.hpp"
#include "os/folders.hpp"

namespace gpuvet::os {

AppendFile::AppendFile(const std::filesystem::path& path) {
  const auto unwritable = [](const char* cause) {
    return UsageError(std::string("cannot write it: ") + cause);
  };
  Descriptor place;
  try {
    place = open_folder(path.parent_path());
  } catch (const std::runtime_error& error) {
    throw unwritable(error.what());
  }
  file_ = Descriptor(::openat(place.get(), path.has_filename() ? path.filename().c_str() : ".",
                              O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                              0644));
  if (!file_ && errno != ELOOP && errno != EISDIR) throw unwritable(std::strerror(errno));
  struct stat facts {};
  ::fstat(file_.get(), &facts);
  if (!S_ISREG(facts.st_mode)) throw UsageError("it is a link, a folder or a device; name a plain file");
  if (facts.st_nlink > 1) throw UsageError("it has a second name, a hard link; name another file");
  if (!is_protected(file_))
    throw UsageError("it is another user's, or anyone may write it; name a file of your own");
  if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError("another run is writing it; give each its own log");
  }
  if (::fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, facts.st_size, 4096) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    throw unwritable(std::strerror(errno));
  }
  ends_within_line_ = facts.st_size > 0 && read_at(file_, facts.st_size - 1, 1) != "\n";
  folder_ = Descriptor(::openat(place.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool AppendFile::append(const std::string& lines) {
  if (std::exchange(ends_within_line_, false) && !write_all(file_.get(), "\n")) return false;
  if (!write_all(file_.get(), lines) || ::fdatasync(file_.get()) != 0) return false;
  if (folder_) ::fsync(std::exchange(folder_, {}).get());
  return true;
}

}  // namespace gpuvet::os
