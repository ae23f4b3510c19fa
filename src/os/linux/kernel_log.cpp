#include "os/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/text.hpp"

namespace gpuvet::os {

const std::string_view log_name = "kernel log (dmesg)";

KernelLog::KernelLog(const std::filesystem::path& root)
    : file_(::open((root / "dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {}

std::vector<std::string> KernelLog::read_new() {
  constexpr std::size_t most_bytes = 16 << 20;  // at a time, in case the kernel is flooding it
  std::string text;
  std::array<char, 8192> record{};
  while (file_ && text.size() < most_bytes) {
    const ssize_t size = ::read(file_.get(), record.data(), record.size());
    if (size < 0 && errno == EPIPE) continue;  // some were overwritten, and the next read goes on after them
    if (size <= 0) break;
    text.append(record.data(), size);
  }
  return split(text, '\n');
}

}  // namespace gpuvet::os
