#include "os/cache_folder.hpp"

#include "base/quantity.hpp"
#include "os/folders.hpp"
#include "os/system.hpp"
#include "os/windows/win32.hpp"

namespace gpuvet::os {

CacheFolder::CacheFolder(const std::filesystem::path& folder) {
  try {
    if (folder.empty()) return;
    folder_ = open_folder(folder, 0700);
    path_ = folder;
  } catch (const std::runtime_error&) {
    return;
  }
}

CacheFolder CacheFolder::for_user() {
  const std::string chosen = variable("GPUVET_CACHE_DIR");
  const std::string own = variable("LOCALAPPDATA");
  return CacheFolder(chosen.empty() && !own.empty() ? own + "\\gpuvet" : chosen);
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  const Descriptor file = folder_ ? open_file(path_ / name, GENERIC_READ) : Descriptor();
  return file ? read_all(file, 256 * mib) : std::nullopt;
}

}  // namespace gpuvet::os
