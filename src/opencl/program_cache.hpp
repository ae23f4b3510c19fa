// Built programs on disk. Every failure is a miss: the cache can cost time, never a result.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "model/files.hpp"

namespace gpuvet::opencl {

class ProgramCache {
 public:
  // Keeps nothing.
  ProgramCache() = default;

  // Makes `folder` if need be. A folder that is a link, another user's, or open to others is not used,
  // since its contents would run on the device with our rights.
  explicit ProgramCache(const std::filesystem::path& folder);

  // $GPUVET_CACHE_DIR, $XDG_CACHE_HOME/gpuvet, ~/.cache/gpuvet or /tmp/gpuvet-cache-UID: the first usable.
  static ProgramCache for_user();

  // `key` holds everything that the binary depends on. It is stored too, so a hash collision is a miss.
  [[nodiscard]] std::optional<std::string> load(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

  // Empty where nothing is kept.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  Descriptor folder_;
  std::filesystem::path path_;
};

}  // namespace gpuvet::opencl
