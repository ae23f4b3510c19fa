#include "os/cache_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/quantity.hpp"
#include "os/folders.hpp"

namespace gpuvet::os {
namespace {

bool is_private(const Descriptor& file) {
  struct stat facts {};
  return file && ::fstat(file.get(), &facts) == 0 && facts.st_uid == ::geteuid() &&
         (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Root, run through sudo with another user's HOME, must not leave folders there.
bool nearest_folder_is_ours(std::filesystem::path path) {
  struct stat facts {};
  while (::stat(path.c_str(), &facts) != 0 && path.has_relative_path()) path = path.parent_path();
  return facts.st_uid == ::geteuid();
}

}  // namespace

CacheFolder::CacheFolder(const std::filesystem::path& folder) {
  // Without a final slash, which would have a link followed.
  const std::filesystem::path named = folder.has_filename() ? folder : folder.parent_path();
  Descriptor parent;
  try {
    parent = open_folder(named.parent_path(), 0700);
  } catch (const std::runtime_error&) {
    return;
  }
  ::mkdirat(parent.get(), named.filename().c_str(), 0700);
  Descriptor opened(
      ::openat(parent.get(), named.filename().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!is_private(opened)) return;
  folder_ = std::move(opened);
  path_ = folder;
}

CacheFolder CacheFolder::for_user() {
  if (const char* chosen = std::getenv("GPUVET_CACHE_DIR")) return CacheFolder(chosen);
  for (const auto& [name, below] : {std::pair{"XDG_CACHE_HOME", "gpuvet"}, {"HOME", ".cache/gpuvet"}}) {
    const char* base = std::getenv(name);
    if (base == nullptr || *base != '/' || !nearest_folder_is_ours(base)) continue;
    CacheFolder cache(std::filesystem::path(base) / below);
    if (cache.folder_) return cache;
  }
  return CacheFolder(fmt::format("/tmp/gpuvet-cache-{}", ::geteuid()));
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  const Descriptor file(
      ::openat(folder_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return is_private(file) ? read_all(file, 256 * mib) : std::nullopt;
}

}  // namespace gpuvet::os
