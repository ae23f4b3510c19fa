#include "serialize/json_document.hpp"

#include <utf8.h>

#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace gpuvet {
namespace {

// Stands between the parser and the tree, so that a text past the limits is refused before it fills the
// memory.
struct LimitedBuilder : rapidjson::BaseReaderHandler<> {
  json::Document& tree;
  std::size_t entry_limit;
  std::size_t entries = 0;
  std::vector<std::optional<std::size_t>> open;  // the size so far of each list; nothing for an object

  // The first 32 numbers of a list are not counted, since each failed check has two such lists of bit counts.
  void count_entry(bool is_number = false) {
    if (open.empty() || !open.back()) return;
    const std::size_t size = ++*open.back();
    if (is_number && size <= 32) return;
    if (++entries > entry_limit)
      throw FormatError(fmt::format("its lists pass the limit of {} entries", entry_limit));
  }

  void enter(std::optional<std::size_t> size) {
    count_entry();
    open.push_back(size);
    if (open.size() > nesting_limit)
      throw FormatError(fmt::format("its nesting passes the limit of {} levels", nesting_limit));
  }

  bool Null() {
    count_entry();
    return tree.Null();
  }
  bool Bool(bool value) {
    count_entry();
    return tree.Bool(value);
  }
  bool String(const char* text, unsigned size, bool copy) {
    count_entry();
    return Key(text, size, copy);
  }
  // RapidJSON's own test of the encoding would halve the speed at which it scans strings.
  bool Key(const char* text, unsigned size, bool copy) {
    const char* const end = text + size;
    const char* const past_ascii = std::find_if(text, end, [](char byte) { return (byte & 0x80) != 0; });
    return utf8::is_valid(past_ascii, end) && tree.String(text, size, copy);
  }
  bool StartObject() {
    enter(std::nullopt);
    return tree.StartObject();
  }
  bool StartArray() {
    enter(0);
    return tree.StartArray();
  }
  bool EndObject(unsigned size) {
    open.pop_back();
    return tree.EndObject(size);
  }
  bool EndArray(unsigned size) {
    open.pop_back();
    return tree.EndArray(size);
  }

  // RapidJSON's own conversion does not round every number rightly.
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    count_entry(true);
    std::uint64_t count = 0;
    const auto whole = std::from_chars(text, text + size, count);
    if (whole.ec == std::errc() && whole.ptr == text + size) return tree.Uint64(count);
    double number = 0;
    if (std::from_chars(text, text + size, number).ec != std::errc()) return false;
    // Some tools write a count back as 3.0.
    const bool is_count = number >= 0 && number < 0x1p53 && number == std::floor(number);
    return is_count ? tree.Uint64(static_cast<std::uint64_t>(number)) : tree.Double(number);
  }
};

}  // namespace

const json::Node& json::expect(const Node& node, bool is_right, std::string_view wanted) {
  if (is_right) return node;
  constexpr std::array kinds{"null", "boolean", "boolean", "object", "list", "string", "number"};
  throw FormatError(fmt::format("expected {}, found this {}", wanted, kinds.at(node.GetType())));
}

std::string_view json::text_of(const Node& node) {
  return {expect(node, node.IsString(), "a string").GetString(), node.GetStringLength()};
}

Value json::setting_of(const Node& node) {
  if (node.IsUint64()) return node.GetUint64();
  const std::string_view text = text_of(node);
  const bool is_time =
      text.size() > 1 && text.find_first_not_of("0123456789.") == text.size() - 1 && text.back() == 's';
  return is_time ? Value(parse_time(text)) : Value(std::string(text));
}

const json::Node::Member* json::FieldReader::find(std::string_view name) {
  const auto is_named = [&](const Node::Member& member) { return text_of(member.name) == name; };
  const Node::Member* const end = object_.MemberEnd();
  const Node::Member* found =
      next_ != end && is_named(*next_) ? next_ : std::find_if(object_.MemberBegin(), end, is_named);
  if (found == end) return nullptr;
  next_ = found + 1;
  return found;
}

JsonDocument::JsonDocument(std::string_view text, std::size_t entry_limit) {
  // The parser stops at a zero, and reads 16 bytes at a time.
  text_.reserve(text.size() + 32);
  text_.append(text).append(32, '\0');
  rapidjson::InsituStringStream stream(text_.data());
  bool is_whole = false;
  auto parse = [&](json::Document& tree) {
    using namespace rapidjson;
    LimitedBuilder builder{.tree = tree, .entry_limit = entry_limit};
    constexpr unsigned flags = kParseInsituFlag | kParseNumbersAsStringsFlag | kParseStopWhenDoneFlag;
    return is_whole = !Reader().Parse<flags>(stream, builder).IsError();
  };
  root_.Populate(parse);
  rapidjson::SkipWhitespace(stream);
  const auto line = [&] {
    return 1 + std::count(text.begin(), text.begin() + std::min(stream.Tell(), text.size()), '\n');
  };
  if (is_whole && !root_.IsObject()) throw FormatError("it is not a JSON object");
  if (is_whole && stream.Peek() != '\0')
    surplus_ = fmt::format("more follows the end of the JSON, on line {}", line());
  if (is_whole) return;
  // A file that was being written when its machine stopped may end in zeros, which trim() drops.
  if (trim(text).starts_with('{') && trim(text.substr(std::min(stream.Tell(), text.size()))).empty()) {
    throw FormatError(fmt::format("it is truncated: the JSON breaks off after {} bytes", text.size()));
  }
  throw FormatError(fmt::format("line {} is not valid JSON in UTF-8 or UTF-16", line()));
}

}  // namespace gpuvet
