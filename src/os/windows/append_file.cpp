#include "os/append_file.hpp"

#include <cstring>

#include "base/quantity.hpp"
#include "os/windows/win32.hpp"

namespace gpuvet::os {

// Others may read it meanwhile, and none may write it.
AppendFile::AppendFile(const std::filesystem::path& path)
    : file_(open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, 0, FILE_SHARE_READ)) {
  if (!file_ && errno == EBUSY) throw UsageError("another run is writing it; give each its own log");
  if (!file_) throw UsageError(std::string("cannot write it: ") + std::strerror(errno));
  if (::GetFileType(handle_of(file_)) != FILE_TYPE_DISK)
    throw UsageError("it is a link, a folder or a device; name a plain file");
  const std::uint64_t size = size_of(file_);
  ends_within_line_ = size > 0 && read_at(file_, size - 1, 1) != "\n";
}

bool AppendFile::append(const std::string& lines) {
  ::SetFilePointerEx(handle_of(file_), {}, nullptr, FILE_END);
  if (!write_all(file_.get(), std::exchange(ends_within_line_, false) ? "\n" + lines : lines)) return false;
  if (::FlushFileBuffers(handle_of(file_)) != 0) return true;
  note_error();
  return false;
}

}  // namespace gpuvet::os
