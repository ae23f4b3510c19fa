#include "output/plain.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include "base/text.hpp"
#include "os/system.hpp"

namespace gpuvet::output {
namespace {

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

// With marks of direction named, and `for_stray` in place of each byte that belongs to no character.
std::u32string characters_of(std::string_view given, char32_t for_stray) {
  const std::string named = name_direction_marks(given);
  std::string_view text = named;
  std::u32string characters;
  for (std::size_t stray = 0; (stray = utf8::find_invalid(text)) != std::string_view::npos;
       text.remove_prefix(stray + 1)) {
    characters += utf8::utf8to32(text.substr(0, stray)) + for_stray;
  }
  return characters + utf8::utf8to32(text);
}

}  // namespace

std::string plain_line(std::string_view text) {
  std::string line;
  for (const char32_t code : characters_of(text, U'?')) {
    utf8::append(is_control(code) || code == 0x2028 || code == 0x2029 ? U' ' : code, line);
  }
  return line;
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  for (const char32_t code : characters_of(text, U'\ufffd')) {
    if ((code & 0xfffe) == 0xfffe || (code >= 0xfdd0 && code <= 0xfdef)) {
      escaped += "\ufffd";
    } else if (is_control(code) && code != '\n' && code != '\t') {
      escaped += ' ';
    } else if (std::u32string_view(U"<>&\"'").find(code) != std::u32string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(code));
    } else {
      utf8::append(code, escaped);
    }
  }
  return escaped;
}

Seconds start_time(const Report& report) { return os::parse_utc(report.started).value_or(Seconds(0)); }

}  // namespace gpuvet::output
