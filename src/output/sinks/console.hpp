// How commands print their results and their errors.
#pragma once

#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/text.hpp"
#include "os/console.hpp"

namespace gpuvet::output {

inline void print_error(std::string_view message) { os::write_error("gpuvet: " + printable(message) + "\n"); }

inline void write_standard_output(std::string_view text) {
  if (!os::write_output(text)) throw std::system_error(errno, std::generic_category());
}

// Returns false, after saying why on standard error, where the text could not be written.
inline bool print(std::string_view text) {
  if (os::write_output(text)) return true;
  print_error(std::string("standard output: ") + std::strerror(errno));
  return false;
}

}  // namespace gpuvet::output
