#include "library/order.hpp"

#include <fmt/format.h>

#include <map>
#include <random>

#include "engine/planner.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

bool parse_flag(const std::string& text) {
  if (text != "true" && text != "false") throw UsageError("expected true or false");
  return text == "true";
}

Injection parse_rehearsal(const std::string& text) {
  if (from_name<Injection>(to_lower(text)) == Injection::bit_flip) return Injection::bit_flip;
  throw UsageError("the library rehearses only bit-flip");
}

using Setter = std::function<void(const std::string&)>;

std::map<std::string, Setter> setters(Plan& plan, Choices& choices) {
  const auto single = [](auto& target, auto parse) -> Setter {
    return [&target, parse](const std::string& text) { target = parse(text); };
  };
  const auto list = [](std::vector<std::string>& target) -> Setter {
    return [&target](const std::string& text) {
      for (const std::string& item : split(text, ',')) target.push_back(item);
    };
  };
  return {{"level", single(plan.level, parse_level)},
          {"only", list(choices.only)},
          {"skip", list(choices.skip)},
          {"case", list(choices.cases)},
          {"set", [&choices](const std::string& text) { choices.settings.push_back(text); }},
          {"memory", single(plan.memory, parse_memory)},
          {"seed", single(plan.seed, parse_count)},
          {"passes", single(plan.passes, parse_positive_count)},
          {"duration", single(plan.duration, parse_positive_time)},
          {"hang-timeout", single(plan.hang_timeout, parse_hang_timeout)},
          {"stop-on-error", single(plan.stop_on_error, parse_flag)},
          {"strict", single(plan.strict, parse_flag)},
          {"max-temp", single(plan.max_celsius, parse_celsius)},
          {"min-bandwidth", single(plan.min_bytes_per_second, parse_bandwidth)},
          {"min-flops", single(plan.min_flops_per_second, parse_flops)},
          {"inject", single(plan.injection, parse_rehearsal)}};
}

void apply_option(const std::map<std::string, Setter>& known, const library::Option& option) {
  const auto setter = known.find(option.name);
  if (setter == known.end()) {
    std::vector<std::string> names;
    names.reserve(known.size());
    for (const auto& entry : known) names.push_back(entry.first);
    throw UsageError(
        fmt::format("the library has no option \"{}\"; it has {}", option.name, join(names, ", ")));
  }
  try {
    setter->second(option.value);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--{} {}: {}", option.name, option.value, error.what()));
  }
}

}  // namespace

Order make_order(const library::Options& options) {
  Order order;
  Plan& plan = order.plan;
  plan.seed = std::random_device{}();
  Choices choices;
  const std::map<std::string, Setter> known = setters(plan, choices);
  try {
    for (const library::Option& option : options) apply_option(known, option);
    plan.steps = plan_steps(plan.level, choices);
  } catch (const UsageError& error) {
    throw std::invalid_argument(error.what());
  }
  for (const auto& [name, value] : options) {
    if (name == "hang-timeout") order.has_hang_timeout = true;
    if (name != "stop-on-error" && name != "strict")
      order.words.insert(order.words.end(), {"--" + name, value});
  }
  if (plan.stop_on_error) order.words.emplace_back("--stop-on-error");
  if (plan.strict) order.words.emplace_back("--strict");
  return order;
}

}  // namespace gpuvet
