#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/fields.hpp"
#include "model/json.hpp"
#include "model/json_shapes.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

// Reading goes straight from the parser's tokens into the fields, since a tree in between would take most
// of the time of merging a fleet's reports.
struct ListStart {};
struct ObjectStart {};
using Token =
    std::variant<std::nullptr_t, bool, std::uint64_t, double, std::string_view, ListStart, ObjectStart>;

// A list or an object that is being filled. Without `add`, its contents are passed over.
struct Container {
  void* value = nullptr;
  Container (*add)(const Container&, const Token&) = nullptr;
  std::optional<std::size_t> exact_size;
  std::size_t size = 0;
  std::string key;  // of the member that comes next
};

template <class Type>
Container decode(const Token& token, Type& value);

template <class Kind>
Kind expect(const Token& token, std::string_view wanted) {
  if (const Kind* found = std::get_if<Kind>(&token)) return *found;
  constexpr std::array kinds{"null", "boolean", "number", "number", "string", "list", "object"};
  throw FormatError(fmt::format("expected {}, found this {}", wanted, kinds.at(token.index())));
}

std::string_view text_of(const Token& token) { return expect<std::string_view>(token, "a string"); }
bool is_null(const Token& token) { return std::holds_alternative<std::nullptr_t>(token); }

// A field that is absent keeps its default, so that older files open in newer releases.
struct Reader {
  std::string_view key;
  const Token& token;
  Container& opened;

  void operator()(std::string_view name, auto& field) {
    if (name == key) opened = decode(token, field);
  }
  void operator()(std::string_view name, Decimal&& field) { (*this)(name, field); }
  void operator()(std::string_view /*name*/, std::uint64_t&& /*derived*/) {}
  void unless_empty(std::string_view name, auto& field, bool /*empty*/) {
    if (!is_null(token)) (*this)(name, field);
  }
  void tag(const char* /*name*/) {}
};

template <class Type>
Container add_member(const Container& parent, const Token& token) {
  Type& value = *static_cast<Type*>(parent.value);
  Container opened;
  if constexpr (is_a<Type, std::vector>) {
    opened = decode(token, value.emplace_back());
  } else if constexpr (is_fixed_list<Type>) {
    if (parent.size < value.size()) opened = decode(token, value[parent.size]);
  } else if constexpr (is_a<Type, std::map>) {
    if (!is_null(token)) opened = decode(token, value[parent.key]);
  } else {
    Reader reader{parent.key, token, opened};
    fields(reader, value);
  }
  return opened;
}

template <class Type>
Type narrowed(std::uint64_t count) {
  if (!std::in_range<Type>(count)) throw FormatError(fmt::format("{} is too large", count));
  return static_cast<Type>(count);
}

Value decode_value(const Token& token) {
  if (const auto* count = std::get_if<std::uint64_t>(&token)) return *count;
  const std::string_view text = text_of(token);
  const bool is_time =
      text.size() > 1 && text.find_first_not_of("0123456789.") == text.size() - 1 && text.back() == 's';
  return is_time ? Value(parse_time(text)) : Value(std::string(text));
}

template <class Type>
Container decode(const Token& token, Type& value) {
  if constexpr (std::is_enum_v<Type>) {
    const std::optional<Type> named = from_name<Type>(text_of(token));
    if (!named) throw FormatError(fmt::format("unknown value \"{}\"", text_of(token).substr(0, 40)));
    value = *named;
  } else if constexpr (std::is_same_v<Type, bool>) {
    value = expect<bool>(token, "true or false");
  } else if constexpr (std::is_integral_v<Type>) {
    value = narrowed<Type>(expect<std::uint64_t>(token, "a count"));
  } else if constexpr (std::is_same_v<Type, double> || std::is_same_v<Type, Seconds>) {
    const auto* whole = std::get_if<std::uint64_t>(&token);
    const double number = whole != nullptr ? static_cast<double>(*whole) : expect<double>(token, "a number");
    // Beyond any real figure. Sums of larger ones could be infinite, which JSON cannot say.
    value = Type(std::clamp(number, -1e30, 1e30));
  } else if constexpr (std::is_same_v<Type, std::string>) {
    value = text_of(token);
  } else if constexpr (std::is_same_v<Type, Word>) {
    value.bits = narrowed<std::uint32_t>(parse_count(text_of(token)));
  } else if constexpr (std::is_same_v<Type, Decimal>) {
    value.number = parse_count(text_of(token));
  } else if constexpr (std::is_same_v<Type, Value>) {
    value = decode_value(token);
  } else if constexpr (is_a<Type, std::optional>) {
    if (!is_null(token)) return decode(token, value.emplace());
  } else if constexpr (is_a<Type, std::vector> || is_fixed_list<Type>) {
    expect<ListStart>(token, "a list");
    return {&value, add_member<Type>, is_fixed_list<Type> ? std::optional(value.size()) : std::nullopt};
  } else {
    expect<ObjectStart>(token, "an object");
    return {&value, add_member<Type>};
  }
  return {};
}

// What nlohmann's parser calls. It reads on after a wrong field, to learn what kind of file this is.
class Decoder {
 public:
  Decoder(std::string_view text, Container root) : text_(text), root_(std::move(root)) {}

  Reading read() && {
    nlohmann::ordered_json::sax_parse(text_.begin(), text_.end(), this);
    return std::move(reading_);
  }

  bool null() { return take(nullptr); }
  bool boolean(bool value) { return take(value); }
  bool number_integer(std::int64_t value) { return take(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return take(value); }
  // Some tools write a count back as 3.0.
  bool number_float(double value, const std::string& /*text*/) {
    const bool is_count = value >= 0 && value < 0x1p53 && value == std::floor(value);
    return is_count ? take(static_cast<std::uint64_t>(value)) : take(value);
  }
  bool string(const std::string& value) { return take(std::string_view(value)); }
  bool binary(const nlohmann::ordered_json::binary_t& /*value*/) { return false; }
  bool start_array(std::size_t /*size*/) { return take(ListStart{}); }
  bool start_object(std::size_t /*size*/) { return take(ObjectStart{}); }
  bool end_object() { return end_array(); }

  bool key(const std::string& name) {
    if (open_.size() == 1 && reading_.keys.size() < 256) reading_.keys.push_back(name);
    open_.back().key = name;
    return true;
  }

  bool end_array() {
    const Container& ended = open_.back();
    if (ended.exact_size && ended.size != *ended.exact_size) {
      complain(fmt::format("expected a list of {}", *ended.exact_size));
    }
    open_.pop_back();
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::ordered_json::exception& /*error*/) {
    // A file that was being written when its machine stopped may end in zeros.
    if (position > trim(text_).size() + text_.find_first_not_of(" \t\r\n") && !open_.empty()) {
      return give_up(fmt::format("it is truncated: the JSON breaks off after {} bytes", text_.size()));
    }
    const std::string_view before = text_.substr(0, position - 1);
    const auto line = std::count(before.begin(), before.end(), '\n') + 1;
    const bool ended = open_.empty() && !reading_.keys.empty();
    return give_up(ended ? fmt::format("more follows the end of the JSON, on line {}", line)
                         : fmt::format("line {} is not valid JSON in UTF-8 or UTF-16", line));
  }

 private:
  bool take(const Token& token) {
    Container opened;
    if (open_.empty()) {
      if (!std::holds_alternative<ObjectStart>(token)) return give_up("it is not a JSON object");
      opened = root_;
    } else if (Container& parent = open_.back(); parent.add != nullptr) {
      if (parent.key.empty() && !parent.exact_size && ++entries_ > list_entry_limit) {
        return give_up(fmt::format("its lists pass the limit of {} entries", list_entry_limit));
      }
      try {
        if (!reading_.wrong_field || parent.key == "schema") opened = parent.add(parent, token);
      } catch (const std::runtime_error& error) {
        complain(error.what());
      }
      ++parent.size;
    }
    if (!std::holds_alternative<ListStart>(token) && !std::holds_alternative<ObjectStart>(token)) return true;
    open_.push_back(std::move(opened));
    return open_.size() <= nesting_limit ||
           give_up(fmt::format("its nesting passes the limit of {} levels", nesting_limit));
  }

  void complain(std::string_view cause) {
    if (reading_.wrong_field) return;
    std::string& message = reading_.wrong_field.emplace();
    for (const Container& container : open_) {
      if (!container.key.empty()) message += container.key.substr(0, 40) + ": ";
    }
    message += cause.substr(0, 200);
  }

  bool give_up(std::string cause) {
    reading_.damage = std::move(cause);
    return false;
  }

  std::string_view text_;
  Container root_;
  std::vector<Container> open_;
  std::size_t entries_ = 0;
  Reading reading_;
};

template <class Type>
Type decode_text(std::string_view text) {
  Type value;
  Decoder(text, decode(ObjectStart{}, value)).read().require_sound();
  return value;
}

struct EventHeading {
  Seconds time{0};
  std::optional<std::uint32_t> device;
  std::string tag;
};

void fields(auto& visit, EventHeading& heading) {
  visit("time", heading.time);
  visit("device", heading.device);
  visit("event", heading.tag);
}

struct TagFinder {
  std::string_view found;

  void operator()(const char* /*name*/, const auto& /*field*/) {}
  void tag(const char* name) { found = name; }
};

template <std::size_t Index = 0>
EventBody decode_body(std::string_view text, std::string_view tag) {
  if constexpr (Index == std::variant_size_v<EventBody>) {
    throw FormatError(fmt::format("unknown event \"{}\"", tag));
  } else {
    std::variant_alternative_t<Index, EventBody> body;
    TagFinder finder;
    fields(finder, body);
    return finder.found == tag ? decode_text<decltype(body)>(text) : decode_body<Index + 1>(text, tag);
  }
}

// Indentation is much of a report, and the parser takes it a character at a time. No JSON string holds a line
// break, so this changes no value.
std::string without_indentation(std::string_view text) {
  std::string lean;
  lean.reserve(text.size());
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    lean.append(text, start, end - start);
    start = text.find_first_not_of(' ', end);
  }
  return lean;
}

}  // namespace

Reading read_report(std::string_view text, Report& report) {
  Report quick = report;
  const std::string lean = without_indentation(text);
  if (Reading reading = Decoder(lean, decode(ObjectStart{}, quick)).read(); !reading.damage) {
    report = std::move(quick);
    return reading;
  }
  // Damage is described by its place in the file as it is.
  return Decoder(text, decode(ObjectStart{}, report)).read();
}

Report report_from_json(std::string_view text) { return decode_text<Report>(text); }
Job job_from_json(std::string_view text) { return decode_text<Job>(text); }

Event event_from_json(std::string_view text) {
  const auto heading = decode_text<EventHeading>(text);
  return {heading.time, heading.device, decode_body(text, heading.tag)};
}

}  // namespace gpuvet
