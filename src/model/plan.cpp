#include "model/plan.hpp"

#include <fmt/format.h>

namespace gpuvet {

std::string format_value(const Value& value) {
  if (const auto* count = std::get_if<std::uint64_t>(&value)) return std::to_string(*count);
  if (const auto* time = std::get_if<Seconds>(&value)) {
    const double seconds = time->count();
    return seconds > 0 && seconds < 1e-3 ? fmt::format("{:.9f}s", seconds) : fmt::format("{}s", seconds);
  }
  return std::get<std::string>(value);
}

bool Plan::wants_pass(std::uint64_t pass, Seconds elapsed) const {
  if (pass == 0) return true;
  if (!passes && !duration) return false;
  return (!passes || pass < *passes) && (!duration || elapsed < *duration);
}

}  // namespace gpuvet
