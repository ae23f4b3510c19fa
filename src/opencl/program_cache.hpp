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

  [[nodiscard]] bool keeps_anything() const { return !folder_.path().empty(); }

 private:
  os::CacheFolder folder_;
};

}  // namespace gpuvet::opencl
