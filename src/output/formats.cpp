#include "output/formats.hpp"

#include <fmt/format.h>

#include "serialize/json.hpp"

namespace gpuvet::output {

std::string render_json(const Report& report, const Style& /*style*/) { return to_json(report); }

std::size_t place_among(const std::vector<std::string_view>& words, std::string_view wanted,
                        const char* complaint) {
  const auto found = std::ranges::find(words, to_lower(wanted));
  if (found != words.end()) return found - words.begin();
  throw UsageError(
      fmt::format("{}; use {}{}", complaint, words.size() > 1 ? "one of " : "", fmt::join(words, ", ")));
}

}  // namespace gpuvet::output
