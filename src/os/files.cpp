#include "os/files.hpp"

#include <algorithm>

#include "base/quantity.hpp"
#include "base/text.hpp"

namespace gpuvet::os {

std::optional<std::string> read_small_file(const std::filesystem::path& path) {
  const Descriptor file = open_to_read(path, false);
  const std::optional<std::string> text = file ? read_all(file, mib) : std::nullopt;
  return text ? std::optional(std::string(trim(*text))) : std::nullopt;
}

std::string read_file(const std::string& path, std::size_t limit_bytes) {
  const Descriptor file = open_to_read(path, true);
  std::optional<std::string> text = file ? read_all(file, limit_bytes) : std::nullopt;
  if (!text) throw std::system_error(errno, std::generic_category());
  return std::move(*text);
}

std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace gpuvet::os
