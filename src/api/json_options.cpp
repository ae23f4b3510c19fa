#include "api/json_options.hpp"

#include <fmt/format.h>

#include "output/formats.hpp"
#include "serialize/json_document.hpp"

namespace gpuvet {
namespace {

std::string option_text(const std::string& name, const json::Node& value) {
  if (value.IsString()) return std::string(json::text_of(value));
  if (value.IsBool()) return fmt::to_string(value.GetBool());
  if (value.IsUint64()) return fmt::to_string(value.GetUint64());
  if (value.IsNumber()) return fmt::to_string(value.GetDouble());
  throw std::invalid_argument(
      fmt::format("the option \"{}\" must be a text, a number, true, false or a list of those", name));
}

void add_json_option(JsonOptions& parsed, const std::string& name, const json::Node& value) {
  const std::string text = option_text(name, value);
  if (name != "format") return parsed.options.push_back({name, text});
  try {
    parsed.format = output::format_named(text).name;
  } catch (const UsageError& error) {
    throw std::invalid_argument(fmt::format("--format {}: {}", text, error.what()));
  }
}

JsonOptions options_in(const json::Node& object) {
  JsonOptions parsed;
  for (const auto& [key, value] : std::span(object.MemberBegin(), object.MemberEnd())) {
    const std::string name(json::text_of(key));
    if (!value.IsArray()) {
      add_json_option(parsed, name, value);
      continue;
    }
    // An empty "only" would otherwise run the whole level.
    if (value.Empty() && name == "only") throw std::invalid_argument("the option \"only\" names no check");
    for (const json::Node& item : value.GetArray()) add_json_option(parsed, name, item);
  }
  return parsed;
}

}  // namespace

JsonOptions read_json_options(const char* text) {
  std::string_view source = text != nullptr ? text : "{}";
  if (source.starts_with("\xef\xbb\xbf")) source.remove_prefix(3);  // a byte-order mark
  try {
    return options_in(JsonDocument(source).root());
  } catch (const FormatError& error) {
    throw std::invalid_argument(
        fmt::format(R"(the options must be an object in JSON, as in {{"memory": "4G"}}: {})", error.what()));
  }
}

}  // namespace gpuvet
