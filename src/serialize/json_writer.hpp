// Writes any type that has a fields() list as JSON.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/names.hpp"
#include "serialize/fields.hpp"

namespace gpuvet::json {

using Json = nlohmann::ordered_json;

template <class Type>
Json encode(const Type& value);

struct FieldWriter {
  Json& object;

  void operator()(const char* name, const auto& field) { object[name] = encode(field); }
  void unless_empty(const char* name, const auto& field, bool empty) {
    object[name] = empty ? Json() : encode(field);
  }
  void tag(const char* name) { object["event"] = name; }
};

template <class Type>
void write_fields(Json& object, const Type& value) {
  FieldWriter writer{object};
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
  } else if constexpr (std::is_same_v<Type, Metrics>) {
    return encode(value.by_name());
  } else if constexpr (is_a<Type, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (is_a<Type, std::vector> || is_fixed_list<Type>) {
    Json array = Json::array();
    for (const auto& element : value) array.push_back(encode(element));
    return array;
  } else if constexpr (is_a<Type, std::map>) {
    Json object = Json::object();
    // The keys are distinct already, and [] would search all that came before.
    auto& members = object.template get_ref<Json::object_t&>();
    members.reserve(value.size());
    for (const auto& [key, element] : value) members.emplace_back(key, encode(element));
    return object;
  } else {
    Json object = Json::object();
    write_fields(object, value);
    return object;
  }
}

// Drivers' strings need not be UTF-8.
inline std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gpuvet::json
