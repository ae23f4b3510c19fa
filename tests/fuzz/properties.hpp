// What must hold whatever the input. Each throws std::logic_error where it does not.
#pragma once

#include <optional>
#include <stdexcept>

#include "fleet/reports/history.hpp"
#include "fleet/reports/merge.hpp"

namespace gpuvet::fuzz {

// As a JSON string. The properties know it again wherever it comes out unescaped.
inline constexpr std::string_view hostile_text = R"("<zz a='b'>\" zz=\"&zz;]]>\u001b[2J\u009b\r\n\u0000\\")";

void require(bool holds, std::string_view property, std::string_view evidence = {});

// Nothing where `parse` throws the documented exception. Any other goes on up.
template <class Refusal>
auto unless_refused(const auto& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Refusal& refusal) {
    require(*refusal.what() != '\0', "a refusal gives its cause");
    return std::nullopt;
  }
}

// No control characters but those in `allowed`.
void require_printable(std::string_view text, std::string_view allowed = "\n");
void require_utf8(std::string_view text);

// In every format and exit style, and merged into a fleet.
void require_safe_to_show(const Report& report);
void require_safe_to_show(const fleet::Overview& overview);
void require_safe_to_show(const fleet::History& history);

}  // namespace gpuvet::fuzz
