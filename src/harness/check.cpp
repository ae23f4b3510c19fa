#include "harness/check.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet {

Parameter Parameter::count(std::string name, std::string summary, ByLevel<std::uint64_t> defaults,
                           std::uint64_t minimum, std::uint64_t maximum) {
  return {std::move(name), std::move(summary),
          Type::count,     ByLevel<Value>{defaults[0], defaults[1], defaults[2]},
          minimum,         maximum};
}

Parameter Parameter::seeded(std::string name, std::string summary, std::uint64_t maximum) {
  return {.name = std::move(name), .summary = std::move(summary), .maximum = maximum};
}

Parameter Parameter::time(std::string name, std::string summary, ByLevel<double> default_seconds) {
  return {
      std::move(name), std::move(summary), Type::time,
      ByLevel<Value>{Seconds(default_seconds[0]), Seconds(default_seconds[1]), Seconds(default_seconds[2])}};
}

Parameter Parameter::choice(std::string name, std::string summary, std::vector<std::string> choices) {
  const Value first = choices.at(0);
  return {.name = std::move(name),
          .summary = std::move(summary),
          .type = Type::choice,
          .defaults = ByLevel<Value>{first, first, first},
          .choices = std::move(choices)};
}

Value Parameter::parse(const std::string& text) const {
  if (type == Type::time) return parse_time(text);
  if (type == Type::choice) {
    const std::string word = to_lower(trim(text));
    if (contains(choices, word)) return word;
    throw UsageError(fmt::format("expected one of {}", join(choices, ", ")));
  }
  const std::uint64_t number = parse_count(text);
  if (number < minimum || number > maximum) {
    throw UsageError(fmt::format("it must be from {} to {}", minimum, maximum));
  }
  return number;
}

std::vector<std::string> Check::level_names() const {
  std::vector<std::string> names;
  for (const Level level : {Level::quick, Level::standard, Level::thorough}) {
    if (at_level(levels, level)) names.emplace_back(name_of(level));
  }
  return names;
}

const Parameter* Check::parameter(std::string_view wanted) const {
  return find_by(parameters, &Parameter::name, wanted);
}

Settings Check::resolve(Settings settings, Level level) const {
  for (const Parameter& one : parameters) {
    if (one.defaults) settings.try_emplace(one.name, at_level(*one.defaults, level));
  }
  return settings;
}

}  // namespace gpuvet
