// From the options' texts to a checked request.
#include <algorithm>
#include <cmath>
#include <random>

#include "checks/check.hpp"
#include "cli/commands.hpp"
#include "model/names.hpp"
#include "model/text.hpp"

namespace gpuvet::cli {
namespace {

Injection parse_injection(const std::string& text, const RunRequest& request) {
  const std::optional<Injection> injection = from_name<Injection>(to_lower(text));
  if (!injection) throw UsageError("unknown fault; use bit-flip or hang");
  const std::vector<Step>& steps = request.plan.steps;
  const bool offers_memory = std::any_of(steps.begin(), steps.end(), [](const Step& step) {
    return any_glob_matches({"memory.*", "bench.memory", "burn.*"}, step.check);
  });
  if (injection == Injection::bit_flip && !offers_memory) {
    throw UsageError("no selected check would meet it; add one of memory.* or burn.*");
  }
  if (injection == Injection::hang && request.deadline && *request.deadline <= request.plan.hang_timeout) {
    throw UsageError("the deadline would come before the hang timeout; lower --hang-timeout");
  }
  return *injection;
}

// Sets the gate in each step that compares the two paths.
void require_speedup(std::vector<Step>& steps, const std::string& text) {
  char* end = nullptr;
  const double ratio = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(ratio >= 0.01 && ratio <= 1000)) {
    throw UsageError("expected a ratio from 0.01 to 1000, as in 1.2");
  }
  const double percent = std::round(100 * ratio);
  if (std::abs(100 * ratio - percent) > 1e-6) throw UsageError("give at most two decimals");
  bool gated = false;
  for (Step& step : steps) {
    if (!check_named(step.check).resolve({}, Level::quick).contains("required_percent")) continue;
    step.settings["required_percent"] = static_cast<std::uint64_t>(percent);
    gated = true;
  }
  if (!gated) throw UsageError("no selected benchmark compares images with buffers");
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
  plan.strict = options.strict;
  take("--level", options.level, parse_level, plan.level);
  take("--seed", options.seed, parse_count, plan.seed);
  take("--memory", options.memory, parse_memory, plan.memory);
  take("--passes", options.passes, parse_positive_count, plan.passes);
  take("--duration", options.duration, parse_positive_time, plan.duration);
  take("--hang-timeout", options.hang_timeout, parse_hang_timeout, plan.hang_timeout);
  request.has_hang_timeout = options.hang_timeout.has_value();
  take("--deadline", options.deadline, parse_positive_time, request.deadline);
  take("--expect-devices", options.expect_devices, parse_count, request.expected_devices);
  take("--max-temp", options.max_temp, parse_celsius, plan.max_celsius);
  take("--min-bandwidth", options.min_bandwidth, parse_bandwidth, plan.min_bytes_per_second);
  take("--min-flops", options.min_flops, parse_flops, plan.min_flops_per_second);
  plan.steps = plan_steps(plan.level, options.command == "burn" ? burn_choices(options) : options.choices);
  const auto parse_inject = [&](const std::string& text) { return parse_injection(text, request); };
  take("--inject", options.inject, parse_inject, plan.injection);
  if (options.image_speedup) {
    parse_option("--require-image-speedup", *options.image_speedup,
                 [&](const std::string& text) { require_speedup(plan.steps, text); });
  }
  for (const std::string& text : options.devices) {
    request.selectors.push_back(parse_option("--device", text, parse_selector));
  }
  if (request.selectors.empty()) request.selectors.push_back(parse_selector("gpu"));
  return request;
}

}  // namespace gpuvet::cli
