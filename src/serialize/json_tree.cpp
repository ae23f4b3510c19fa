#include "serialize/json_tree.hpp"

#include <utf8.h>

#include "serialize/json_document.hpp"

// After json_document.hpp, which configures the library.
#include <rapidjson/prettywriter.h>

namespace gpuvet::json {
namespace {

// With its own StringBuffer, RapidJSON 1.1 takes a vector path that leaves some control characters unescaped.
struct TextStream {
  using Ch = char;
  std::string text;

  void Put(char letter) { text += letter; }
  void Flush() {}
  // Its encoder of ASCII finds this only by the argument.
  friend void PutUnsafe(TextStream& stream, char letter) { stream.Put(letter); }
};

void write_text(auto& writer, const std::string& text) {
  const std::string valid = utf8::replace_invalid(text);
  writer.String(valid.data(), valid.size());
}

// The shortest digits that read back exactly, and always with a point or an exponent, unlike a count.
void write_number(auto& writer, double number) {
  std::string digits = std::isfinite(number) ? fmt::format("{}", number) : "null";
  if (digits.find_first_not_of("-0123456789") == std::string::npos) digits += ".0";
  writer.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
}

void write_tree(auto& writer, const Tree& tree) {
  const auto write_list = [&](const List& list) {
    writer.StartArray();
    for (const Tree& element : list) write_tree(writer, element);
    writer.EndArray();
  };
  const auto write_object = [&](const Object& object) {
    writer.StartObject();
    for (const Member& member : object) {
      write_text(writer, member.name);
      write_tree(writer, member.value);
    }
    writer.EndObject();
  };
  std::visit(
      Overloaded{[&](std::monostate /*null*/) { writer.Null(); }, [&](bool truth) { writer.Bool(truth); },
                 [&](std::int64_t number) { writer.Int64(number); },
                 [&](std::uint64_t number) { writer.Uint64(number); },
                 [&](double number) { write_number(writer, number); },
                 [&](const std::string& text) { write_text(writer, text); }, write_list, write_object},
      tree.content);
}

template <class Encoding>
std::string compact_in(const Tree& tree) {
  TextStream stream;
  rapidjson::Writer<TextStream, rapidjson::UTF8<>, Encoding, ThrowingAllocator> writer(stream);
  write_tree(writer, tree);
  return std::move(stream.text);
}

}  // namespace

std::string compact(const Tree& tree) { return compact_in<rapidjson::UTF8<>>(tree); }
std::string compact_ascii(const Tree& tree) { return compact_in<rapidjson::ASCII<>>(tree); }

std::string indented(const Tree& tree) {
  TextStream stream;
  rapidjson::PrettyWriter<TextStream, rapidjson::UTF8<>, rapidjson::UTF8<>, ThrowingAllocator> writer(stream);
  writer.SetIndent(' ', 2);
  write_tree(writer, tree);
  return std::move(stream.text);
}

}  // namespace gpuvet::json
