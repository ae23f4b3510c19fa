#include "output/markup.hpp"

#include <fmt/format.h>

namespace gpuvet::output {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    const bool forbidden = static_cast<unsigned char>(letter) < 0x20 && letter != '\n' && letter != '\t';
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, forbidden ? ' ' : letter);
  }
  return escaped;
}

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format("<!doctype html>\n<meta charset=\"utf-8\">\n<title>{}</title>\n{}", escape_markup(title),
                     body);
}

}  // namespace gpuvet::output
