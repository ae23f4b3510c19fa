#include "model/saved.hpp"

#include <fcntl.h>

#include <cstring>

#include "model/files.hpp"

namespace gpuvet {

std::string read_saved_text(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::optional<std::string> text = file ? read_all(file.get(), 256 * mib) : std::nullopt;
  if (!text) throw FormatError(std::strerror(errno));
  return *text;
}

Report parse_saved_report(std::string_view text) { return report_from_json(text); }

}  // namespace gpuvet
