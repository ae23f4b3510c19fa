#include "cli/console.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

#include "model/files.hpp"
#include "model/text.hpp"

namespace gpuvet::cli {
namespace {

bool is_capable_terminal(int descriptor) {
  const char* type = std::getenv("TERM");
  return ::isatty(descriptor) == 1 && (type == nullptr || std::string_view(type) != "dumb");
}

std::optional<output::Terminal> measure_terminal() {
  if (!is_capable_terminal(STDERR_FILENO)) return std::nullopt;
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return output::Terminal{};
  return output::Terminal{size.ws_col, size.ws_row};
}

// Progress that nobody is reading is dropped, since waiting for room would stop the watchdog.
void write_progress(const std::string& text) {
  pollfd error_stream{STDERR_FILENO, POLLOUT, 0};
  if (::poll(&error_stream, 1, 0) > 0) write_all(STDERR_FILENO, text);
}

}  // namespace

bool print(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return true;
  print_error(fmt::format("standard output: {}", std::strerror(errno)));
  return false;
}

void print_error(std::string_view message) {
  write_all(STDERR_FILENO, fmt::format("gpuvet: {}\n", printable(message)));
}

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_capable_terminal(STDOUT_FILENO) && (refusal == nullptr || *refusal == '\0');
}

output::Progress console_progress() { return {write_progress, measure_terminal}; }

}  // namespace gpuvet::cli
