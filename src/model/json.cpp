#include "model/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/fields.hpp"
#include "model/names.hpp"

namespace gpuvet {
namespace {

using Json = nlohmann::ordered_json;

template <class Type, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

using Histogram = decltype(Tally::read_as_one);

template <class Type>
Json encode(const Type& value);
template <class Type>
void decode(const Json& json, Type& value);

struct Writer {
  Json& object;

  void operator()(const char* name, const auto& field) { object[name] = encode(field); }
  void unless_empty(const char* name, const auto& field, bool empty) {
    object[name] = empty ? Json() : encode(field);
  }
  void tag(const char* name) { object["event"] = name; }
};

// A field that is absent keeps its default, so that older files open in newer releases.
struct Reader {
  const Json& object;

  template <class Type>
  void operator()(const char* name, Type& field) {
    const auto found = object.find(name);
    if (found == object.end()) return;
    try {
      decode(*found, field);
    } catch (const std::exception& error) {
      throw FormatError(fmt::format("{}: {}", name, error.what()));
    }
  }
  void operator()(const char* name, Decimal&& field) { (*this)(name, field); }
  void operator()(const char* /*name*/, std::uint64_t&& /*derived*/) {}
  void unless_empty(const char* name, auto& field, bool /*empty*/) {
    if (object.contains(name) && !object[name].is_null()) (*this)(name, field);
  }
  void tag(const char* /*name*/) {}
};

struct TagFinder {
  std::string_view found;

  void operator()(const char* /*name*/, const auto& /*field*/) {}
  void tag(const char* name) { found = name; }
};

template <class Type>
void write_fields(Json& object, const Type& value) {
  Writer writer{object};
  // The field lists serve reading too, so they take mutable references; the writer changes nothing.
  fields(writer, const_cast<Type&>(value));
}

template <class Type>
Json encode(const Type& value) {
  if constexpr (std::is_enum_v<Type>) {
    return std::string(name_of(value));
  } else if constexpr (std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<Type, Seconds>) {
    return std::round(value.count() * 1e6) / 1e6;
  } else if constexpr (std::is_same_v<Type, Word>) {
    return fmt::format("{:#010x}", value.bits);
  } else if constexpr (std::is_same_v<Type, Decimal>) {
    return std::to_string(value.number);
  } else if constexpr (std::is_same_v<Type, Value>) {
    // A time is a string such as "90s", which tells it from a count.
    return std::holds_alternative<std::uint64_t>(value) ? Json(std::get<std::uint64_t>(value))
                                                        : Json(format_value(value));
  } else if constexpr (is_a<Type, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (is_a<Type, std::vector> || std::is_same_v<Type, Histogram>) {
    Json array = Json::array();
    for (const auto& element : value) array.push_back(encode(element));
    return array;
  } else if constexpr (is_a<Type, std::map>) {
    Json object = Json::object();
    for (const auto& [key, element] : value) object[key] = encode(element);
    return object;
  } else {
    Json object = Json::object();
    write_fields(object, value);
    return object;
  }
}

void require(bool holds, std::string_view wanted, const Json& json) {
  if (!holds) throw FormatError(fmt::format("expected {}, found this {}", wanted, json.type_name()));
}

const std::string& text_of(const Json& json) {
  require(json.is_string(), "a string", json);
  return json.get_ref<const std::string&>();
}

Value decode_value(const Json& json) {
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  const std::string& text = text_of(json);
  const bool is_time =
      text.size() > 1 && text.find_first_not_of("0123456789.") == text.size() - 1 && text.back() == 's';
  return is_time ? Value(parse_time(text)) : Value(text);
}

template <class Type>
void decode(const Json& json, Type& value) {
  if constexpr (std::is_enum_v<Type>) {
    const std::optional<Type> named = from_name<Type>(text_of(json));
    if (!named) throw FormatError(fmt::format("unknown value \"{}\"", text_of(json)));
    value = *named;
  } else if constexpr (std::is_same_v<Type, bool>) {
    require(json.is_boolean(), "true or false", json);
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<Type>) {
    require(json.is_number_unsigned() && std::in_range<Type>(json.get<std::uint64_t>()), "a count", json);
    value = json.get<Type>();
  } else if constexpr (std::is_same_v<Type, double> || std::is_same_v<Type, Seconds>) {
    require(json.is_number(), "a number", json);
    value = Type(json.get<double>());
  } else if constexpr (std::is_same_v<Type, std::string>) {
    value = text_of(json);
  } else if constexpr (std::is_same_v<Type, Word>) {
    value.bits = static_cast<std::uint32_t>(parse_count(text_of(json)));
  } else if constexpr (std::is_same_v<Type, Decimal>) {
    value.number = parse_count(text_of(json));
  } else if constexpr (std::is_same_v<Type, Value>) {
    value = decode_value(json);
  } else if constexpr (is_a<Type, std::optional>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (is_a<Type, std::vector>) {
    require(json.is_array(), "a list", json);
    for (const Json& element : json) decode(element, value.emplace_back());
  } else if constexpr (std::is_same_v<Type, Histogram>) {
    require(json.is_array() && json.size() == value.size(), "a list of 32 counts", json);
    for (std::size_t bit = 0; bit < value.size(); ++bit) decode(json[bit], value[bit]);
  } else if constexpr (is_a<Type, std::map>) {
    require(json.is_object(), "an object", json);
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (!item->is_null()) decode(*item, value[item.key()]);
    }
  } else {
    require(json.is_object(), "an object", json);
    Reader reader{json};
    fields(reader, value);
  }
}

template <std::size_t Index = 0>
EventBody decode_body(const Json& json, std::string_view tag) {
  if constexpr (Index == std::variant_size_v<EventBody>) {
    throw FormatError(fmt::format("unknown event \"{}\"", tag));
  } else {
    std::variant_alternative_t<Index, EventBody> body;
    TagFinder finder;
    fields(finder, body);
    if (finder.found != tag) return decode_body<Index + 1>(json, tag);
    decode(json, body);
    return body;
  }
}

Json parse_object(std::string_view text) {
  try {
    Json json = Json::parse(text);
    require(json.is_object(), "an object", json);
    return json;
  } catch (const Json::exception& error) {
    throw FormatError(error.what());
  }
}

// Drivers' strings need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class Type>
Type decode_text(std::string_view text) {
  Type value;
  decode(parse_object(text), value);
  return value;
}

}  // namespace

std::string to_json(const Report& report) { return dump(encode(report), 2); }
std::string to_json(const std::vector<DeviceInfo>& devices) { return dump(encode(devices), 2); }
std::string to_json(const Job& job) { return dump(encode(job), -1); }

Report report_from_json(std::string_view text) { return decode_text<Report>(text); }
Job job_from_json(std::string_view text) { return decode_text<Job>(text); }

std::string to_json(const Event& event) {
  Json object = {{"time", encode(event.time)}, {"device", encode(event.device)}};
  std::visit([&](const auto& body) { write_fields(object, body); }, event.body);
  return dump(object, -1);
}

Event event_from_json(std::string_view text) {
  const Json json = parse_object(text);
  Reader reader{json};
  Event event;
  std::string tag;
  reader("time", event.time);
  reader("device", event.device);
  reader("event", tag);
  event.body = decode_body(json, tag);
  return event;
}

}  // namespace gpuvet
