#include "model/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "model/quantity.hpp"
#include "model/text.hpp"

namespace gpuvet {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::optional<std::string> read_all(int descriptor, std::size_t limit_bytes) {
  std::string text;
  std::array<char, 16384> block{};
  while (text.size() <= limit_bytes) {
    const ssize_t got = ::read(descriptor, block.data(), block.size());
    if (got == 0) return text;
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) text.append(block.data(), static_cast<std::size_t>(got));
  }
  errno = EFBIG;
  return std::nullopt;
}

std::optional<std::string> read_small_file(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const std::optional<std::string> text = file ? read_all(file.get(), mib) : std::nullopt;
  return text ? std::optional(std::string(trim(*text))) : std::nullopt;
}

std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void replace_file(const Descriptor& folder, const std::string& name, std::string_view text, unsigned mode,
                  bool sync) {
  std::random_device entropy;
  const std::string draft = fmt::format(".gpuvet-{:08x}{:08x}.tmp", entropy(), entropy());
  const Descriptor file(::openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) throw std::system_error(errno, std::generic_category());
  if (!write_all(file.get(), text) || (sync && ::fsync(file.get()) != 0) ||
      ::renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()) != 0) {
    const int cause = errno;
    ::unlinkat(folder.get(), draft.c_str(), 0);
    throw std::system_error(cause, std::generic_category());
  }
}

}  // namespace gpuvet
