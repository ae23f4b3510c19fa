// What a file holds, for those who are about to replace it.
#pragma once

#include <string>

namespace gpuvet {

// A summary is an overview or a history in JSON. What is absent or cannot be read is `other`.
enum class SavedKind { other, report, log, summary };

SavedKind saved_kind(const std::string& path);

}  // namespace gpuvet
