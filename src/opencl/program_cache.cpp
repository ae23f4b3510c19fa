#include "opencl/program_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "model/folders.hpp"
#include "model/quantity.hpp"
#include "model/seed.hpp"

namespace gpuvet::opencl {
namespace {

constexpr std::size_t digest_length = 16;

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", derive_seed(bytes.size(), bytes));
}

// An entry is the digest of the rest, this head, then the binary.
std::string entry_head(const std::string& key) { return fmt::format("\n{}\n{}", key.size(), key); }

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

ProgramCache::ProgramCache(const std::filesystem::path& folder) {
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

ProgramCache ProgramCache::for_user() {
  if (const char* chosen = std::getenv("GPUVET_CACHE_DIR")) return ProgramCache(chosen);
  for (const auto& [name, below] : {std::pair{"XDG_CACHE_HOME", "gpuvet"}, {"HOME", ".cache/gpuvet"}}) {
    const char* base = std::getenv(name);
    if (base == nullptr || *base != '/' || !nearest_folder_is_ours(base)) continue;
    ProgramCache cache(std::filesystem::path(base) / below);
    if (cache.folder_) return cache;
  }
  return ProgramCache(fmt::format("/tmp/gpuvet-cache-{}", ::geteuid()));
}

std::optional<std::string> ProgramCache::load(const std::string& key) const {
  if (!folder_) return std::nullopt;
  const Descriptor file(
      ::openat(folder_.get(), digest(key).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  const std::optional<std::string> entry = is_private(file) ? read_all(file.get(), 256 * mib) : std::nullopt;
  if (!entry || entry->size() < digest_length) return std::nullopt;
  const std::string_view rest = std::string_view(*entry).substr(digest_length);
  const std::string head = entry_head(key);
  if (!entry->starts_with(digest(rest)) || !rest.starts_with(head)) return std::nullopt;
  return std::string(rest.substr(head.size()));
}

void ProgramCache::store(const std::string& key, const std::string& binary) const {
  if (!folder_ || binary.empty()) return;
  const std::string rest = entry_head(key) + binary;
  try {
    replace_file(folder_, digest(key), digest(rest) + rest, 0600, false);
  } catch (const std::system_error&) {
    return;  // a full or read-only disk: the next run builds again
  }
}

}  // namespace gpuvet::opencl
