// Numbers in the files of /sys and /proc.
#pragma once

#include <charconv>

#include "base/text.hpp"
#include "os/files.hpp"

namespace gpuvet::os {

// The decimal number that `text` starts with, after any blanks.
inline std::optional<std::uint64_t> leading_number(std::string_view text) {
  text = trim(text);
  std::uint64_t number = 0;
  const bool parsed = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  return parsed ? std::optional(number) : std::nullopt;
}

inline std::optional<std::uint64_t> read_number(const std::filesystem::path& file) {
  return leading_number(read_small_file(file).value_or(""));
}

// The number on the line that starts with `label`.
inline std::optional<std::uint64_t> read_labelled(const std::filesystem::path& file, std::string_view label) {
  for (const std::string& line : split(read_small_file(file).value_or(""), '\n')) {
    if (line.starts_with(label)) return leading_number(std::string_view(line).substr(label.size()));
  }
  return std::nullopt;
}

}  // namespace gpuvet::os
