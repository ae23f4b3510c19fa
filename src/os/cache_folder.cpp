#include "os/cache_folder.hpp"

#include "os/folders.hpp"

namespace gpuvet::os {

void CacheFolder::write(const std::string& name, std::string_view text) const {
  try {
    if (folder_) replace_file(folder_, name, text, 0600, false);
  } catch (const std::system_error&) {
    return;  // a full or read-only disk
  }
}

}  // namespace gpuvet::os
