#include "output/plain.hpp"

#include <array>
#include <bit>
#include <ctime>

namespace gpuvet::output {
namespace {

struct CodePoint {
  std::uint32_t value = 0;
  std::size_t size_bytes = 1;
};

std::optional<CodePoint> first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t size = std::countl_one(lead);
  if (size == 0) return CodePoint{lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return std::nullopt;
  std::uint32_t value = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return std::nullopt;
    value = value << 6 | (next & 0x3f);
  }
  constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < least.at(size - 2) || value > 0x10ffff || surrogate) return std::nullopt;
  return CodePoint{value, size};
}

}  // namespace

std::string plain_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const std::optional<CodePoint> point = first_code_point(text);
    const auto [value, size] = point.value_or(CodePoint{});
    const bool control =
        value < 0x20 || (value >= 0x7f && value < 0xa0) || value == 0x2028 || value == 0x2029;
    line += !point ? "?" : control ? " " : text.substr(0, size);
    text.remove_prefix(size);
  }
  return line;
}

Seconds start_time(const Report& report) {
  std::tm parts{};
  if (::strptime(report.started.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return Seconds(0);
  return Seconds(::timegm(&parts));
}

}  // namespace gpuvet::output
