// Reads what users saved, as editors and other systems may have rewritten it. Both throw a FormatError that
// gives the cause; the caller names the file.
#pragma once

#include "model/json.hpp"

namespace gpuvet {

// As UTF-8 without a byte-order mark, and within the limits of size and nesting.
std::string read_saved_text(const std::string& path);

// Refuses what is truncated, no report of ours, or of a newer schema.
Report parse_saved_report(std::string_view text);

}  // namespace gpuvet
