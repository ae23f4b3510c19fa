// Reads what users saved, as editors and other systems may have rewritten it. Both throw a FormatError that
// gives the cause; the caller names the file.
#pragma once

#include "model/json.hpp"

namespace gpuvet {

inline constexpr std::uint64_t saved_size_limit = 256 * mib;

// As UTF-8 without a byte-order mark, and within the limit of size. Every reader in json.hpp limits nesting.
std::string read_saved_text(const std::string& path);

// Refuses what is truncated, no report of ours, or of a newer schema.
Report parse_saved_report(std::string_view text);

}  // namespace gpuvet
