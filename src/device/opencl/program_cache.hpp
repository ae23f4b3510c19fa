// Built programs on disk. Every failure is a miss: the cache can cost time, never a result.
#pragma once

#include "os/cache_folder.hpp"

namespace gpuvet::opencl {

class ProgramCache {
 public:
  // Keeps nothing.
  ProgramCache() = default;

  explicit ProgramCache(os::CacheFolder folder) : folder_(std::move(folder)) {}
  static ProgramCache for_user() { return ProgramCache(os::CacheFolder::for_user()); }

  // `key` holds everything that the binary depends on. It is stored too, so a hash collision is a miss.
  [[nodiscard]] std::optional<std::string> load(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

  // Whether it could be stored, and no process has done so or claimed it.
  [[nodiscard]] bool is_unclaimed(const std::string& key) const;
  // Leaves an empty entry, which is a miss, to tell other processes that this one is building it.
  void claim(const std::string& key) const;

 private:
  os::CacheFolder folder_;
};

}  // namespace gpuvet::opencl
