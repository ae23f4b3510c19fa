// From the options' texts to a checked request.
#include <random>

#include "cli/commands.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace gpuvet::cli {
namespace {

Level parse_level(const std::string& text) {
  if (const std::optional<Level> level = from_name<Level>(to_lower(text))) return *level;
  throw UsageError("unknown level; use quick, standard or thorough");
}

Seconds parse_positive_time(const std::string& text) {
  const Seconds time = parse_time(text);
  if (time <= Seconds(0)) throw UsageError("it must be more than zero");
  return time;
}

Seconds parse_hang_timeout(const std::string& text) {
  const Seconds time = parse_time(text);
  if (time < Seconds(1)) throw UsageError("it must be at least 1s, or a healthy device would be called hung");
  return time;
}

std::uint64_t parse_positive_count(const std::string& text) {
  const std::uint64_t count = parse_count(text);
  if (count == 0) throw UsageError("it must be at least 1");
  return count;
}

}  // namespace

RunRequest make_request(const Options& options) {
  const auto take = [](const char* option, const Text& text, auto parse, auto& target) {
    if (text) target = parse_option(option, *text, parse);
  };
  RunRequest request{.command = options.command_line, .began = options.began};
  Plan& plan = request.plan;
  plan.seed = std::random_device{}();
  plan.stop_on_error = options.stop_on_error;
  take("--level", options.level, parse_level, plan.level);
  take("--seed", options.seed, parse_count, plan.seed);
  take("--memory", options.memory, parse_memory, plan.memory);
  take("--passes", options.passes, parse_positive_count, plan.passes);
  take("--duration", options.duration, parse_positive_time, plan.duration);
  take("--hang-timeout", options.hang_timeout, parse_hang_timeout, plan.hang_timeout);
  take("--deadline", options.deadline, parse_positive_time, request.deadline);
  take("--expect-devices", options.expect_devices, parse_count, request.expected_devices);
  plan.steps = plan_steps(plan.level, options.choices);
  for (const std::string& text : options.devices) {
    request.selectors.push_back(parse_option("--device", text, parse_selector));
  }
  if (request.selectors.empty()) request.selectors.push_back(parse_selector("gpu"));
  return request;
}

}  // namespace gpuvet::cli
