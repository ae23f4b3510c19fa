#include "os/windows/win32.hpp"

#include <system_error>

namespace gpuvet::os {

std::wstring widened(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string narrowed(std::wstring_view text) {
  std::string narrow(3 * text.size(), '\0');
  narrow.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), narrow.data(),
                                      static_cast<int>(narrow.size()), nullptr, nullptr));
  return narrow;
}

// The system's own messages are in its language and its code page, so the C library's stand in for them.
int note_error() {
  const DWORD code = ::GetLastError();
  const std::error_condition known = std::system_category().default_error_condition(static_cast<int>(code));
  errno = code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE ? EPIPE
          : code == ERROR_SHARING_VIOLATION                  ? EBUSY
          : known.category() == std::generic_category()      ? known.value()
                                                             : EIO;
  return errno;
}

void throw_error(const char* call) {
  const int cause = note_error();
  throw call != nullptr ? std::system_error(cause, std::generic_category(), call)
                        : std::system_error(cause, std::generic_category());
}

Descriptor open_file(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags,
                     DWORD sharing) {
  Descriptor file = owned(::CreateFileW(path.c_str(), access, sharing, nullptr, creation, flags, nullptr));
  if (!file) note_error();
  return file;
}

std::filesystem::path path_of(const Descriptor& file) {
  std::wstring path(32768, L'\0');
  path.resize(::GetFinalPathNameByHandleW(handle_of(file), path.data(), path.size(), 0));
  if (path.empty()) throw_error();
  return path;
}

}  // namespace gpuvet::os
