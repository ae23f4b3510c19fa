// What the files of this folder share: the system's header, its handles, its text and its errors.
#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <string>

#include "os/files.hpp"

namespace gpuvet::os {

inline HANDLE handle_of(int descriptor) {
  return LongToHandle(descriptor);
}  // NOLINT(performance-no-int-to-ptr)
inline HANDLE handle_of(const Descriptor& descriptor) { return handle_of(descriptor.get()); }
// Empty for either of the system's two ways of saying that there is none.
inline Descriptor owned(HANDLE handle) {
  return handle != nullptr ? Descriptor(HandleToLong(handle)) : Descriptor();
}

// What is no character becomes U+FFFD.
std::wstring widened(std::string_view text);
std::string narrowed(std::wstring_view text);

// Sets errno from the system's last error, and returns it.
int note_error();
[[noreturn]] void throw_error(const char* call = nullptr);

// `access`, `creation` and `flags` are CreateFile's.
Descriptor open_file(const std::filesystem::path& path, DWORD access, DWORD creation = OPEN_EXISTING,
                     DWORD flags = 0, DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
std::filesystem::path path_of(const Descriptor& file);

// Null where the library or the function is missing. Only the system's own folder is searched.
template <class Function>
Function system_function(const wchar_t* library, const char* name) {
  HMODULE module = ::LoadLibraryExW(library, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  return module != nullptr
             ? reinterpret_cast<Function>(reinterpret_cast<void*>(::GetProcAddress(module, name)))
             : nullptr;
}

}  // namespace gpuvet::os
