#include "engine/options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "analysis/policy.hpp"
#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "engine/since.hpp"
#include "model/names.hpp"

namespace gpuvet {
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

std::uint64_t parse_positive_count(const std::string& text) {
  const std::uint64_t count = parse_count(text);
  if (count == 0) throw UsageError("it must be at least 1");
  return count;
}

bool parse_flag(const std::string& text) {
  if (text != "true" && text != "false") throw UsageError("expected true or false");
  return text == "true";
}

template <auto Field, auto Parse>
void set_plan(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  run.plan.*Field = Parse(text);
}

template <auto Field, auto Parse>
void set_run(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  run.*Field = Parse(text);
}

template <auto Field>
void add_choice(RunOptions& /*run*/, Choices& choices, const std::string& text) {
  (choices.*Field).push_back(text);
}

template <auto Add>
void add_to_policy(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  Add(run.plan.policy, text);
}

void set_strict(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  run.plan.policy.strict = parse_flag(text);
}

void add_selector(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  run.selectors.push_back(parse_selector(text));
}

void set_hang_timeout(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  run.plan.hang_timeout = parse_time(text);
  run.has_hang_timeout = true;
  if (run.plan.hang_timeout < Seconds(1))
    throw UsageError("it must be at least 1s, or a healthy device would be called hung");
}

void set_injection(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  Plan& plan = run.plan;
  plan.injection = from_name<Injection>(to_lower(text));
  if (!plan.injection) throw UsageError("unknown fault; use bit-flip or hang");
  const bool offers_memory = std::ranges::any_of(plan.steps, [](const Step& step) {
    const CheckTraits traits = traits_of(step.check);
    return traits.subject == Subject::memory || traits.heats;
  });
  if (plan.injection == Injection::bit_flip && !offers_memory) {
    throw UsageError("no selected check would meet it; add one of memory.* or burn.*");
  }
  if (plan.injection == Injection::hang && run.deadline && *run.deadline <= plan.hang_timeout) {
    throw UsageError("the deadline would come before the hang timeout; lower --hang-timeout");
  }
}

// Sets the gate in each step that compares the two paths.
void require_speedup(RunOptions& run, Choices& /*choices*/, const std::string& text) {
  char* end = nullptr;
  const double ratio = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(ratio >= 0.01 && ratio <= 1000)) {
    throw UsageError("expected a ratio from 0.01 to 1000, as in 1.2");
  }
  const double percent = std::round(100 * ratio);
  if (std::abs(100 * ratio - percent) > 1e-6) throw UsageError("give at most two decimals");
  bool gated = false;
  for (Step& step : run.plan.steps) {
    if (check_named(step.check).parameter("required_percent") == nullptr) continue;
    step.settings["required_percent"] = static_cast<std::uint64_t>(percent);
    gated = true;
  }
  if (!gated) throw UsageError("no selected benchmark compares images with buffers");
}

void apply_options(const std::vector<GivenOption>& given, bool after_steps, RunOptions& run,
                   Choices& choices) {
  for (const OptionSpec& spec : all_options()) {
    if ((spec.applies == OptionSpec::Applies::after_steps) != after_steps) continue;
    std::vector<std::string> texts;
    for (const auto& [name, value] : given) {
      if (name != spec.name) continue;
      if (spec.takes <= OptionSpec::Takes::one) texts.clear();
      for (const std::string& item :
           spec.takes == OptionSpec::Takes::list ? split(value, ',') : std::vector{value})
        texts.push_back(item);
    }
    for (const std::string& item : texts) {
      parse_option(fmt::format("--{}", spec.name), item,
                   [&](const std::string& text) { spec.apply(run, choices, text); });
    }
  }
}

}  // namespace

std::span<const OptionSpec> all_options() {
  using enum OptionSpec::Takes;
  using enum OptionSpec::Group;
  using enum OptionSpec::Applies;
  static constexpr OptionSpec options[]{
      {"level", "LEVEL", one, selection,
       "quick (seconds; the default), standard (minutes) or thorough (an hour)",
       set_plan<&Plan::level, parse_level>},
      {"only", "GLOB", list, selection, "Run these checks, such as 'memory.*', even outside the level",
       add_choice<&Choices::only>},
      {"skip", "GLOB", list, selection, "Leave these checks out", add_choice<&Choices::skip>},
      {"case", "GLOB", list, selection, "Run only these cases, and only the checks that have them",
       add_choice<&Choices::cases>},
      {"skip-case", "GLOB", list, selection, "Leave these cases out, and list them as skipped",
       add_choice<&Choices::skipped_cases>},
      {"duration", "TIME", one, selection, "Repeat the checks for this long: 90, 90s, 5m, 1h30m",
       set_plan<&Plan::duration, parse_positive_time>},
      {"passes", "N", one, selection, "Repeat the checks this many times",
       set_plan<&Plan::passes, parse_positive_count>},
      {"min-bandwidth", "RATE", one, selection, "Fail a card whose memory is slower: 2500 (GB/s), 2.5TB/s",
       set_plan<&Plan::min_bytes_per_second, parse_bandwidth>},
      {"min-flops", "RATE", one, shared, "Fail a card whose best arithmetic is slower: 600T, 900GFLOP/s",
       set_plan<&Plan::min_flops_per_second, parse_flops>},
      {"device", "SEL", list, shared, "gpu (the default), cpu, all, an index, a UUID or a PCI address",
       add_selector, program_only},
      {"set", "CHECK.KEY=VALUE", several, shared, "Set a parameter, such as memory.fade.wait=90m",
       add_choice<&Choices::settings>},
      {"memory", "SIZE", one, shared,
       "How much to test: 90% (of what is free), 512M, 4GiB; a bare number is MiB",
       set_plan<&Plan::memory, parse_memory>},
      {"deadline", "TIME", one, shared, "Exit by then, finished or not",
       set_run<&RunOptions::deadline, parse_positive_time>, program_only},
      {"hang-timeout", "TIME", one, shared, "A device with no progress for this long is hung (15s)",
       set_hang_timeout},
      {"max-temp", "CELSIUS", one, shared, "Stop testing a card that reaches this temperature",
       set_plan<&Plan::max_celsius, parse_celsius>},
      {"strict", "", flag, shared, "Fail a card for a warning about its health, speed or claims", set_strict},
      {"fail-on", "CODE", list, shared, "Fail a card for these warnings, such as power-capped",
       add_to_policy<add_to_fail_on>},
      {"ignore", "CODE", list, shared, "List these findings, and count them for nothing; never wrong data",
       add_to_policy<add_to_ignore>},
      {"since", "TIME", one, shared,
       "Judge the driver's events from then on as the run's own: 2h, 2025-01-31",
       set_plan<&Plan::since, parse_since>},
      {"inject", "FAULT", one, shared, "Rehearse a failure on a good card: bit-flip or hang", set_injection,
       after_steps},
      {"seed", "N", one, shared, "Replay the run that had this seed", set_plan<&Plan::seed, parse_count>},
      {"stop-on-error", "", flag, shared, "Stop all devices at the first fault",
       set_plan<&Plan::stop_on_error, parse_flag>},
      {"expect-devices", "N", one, shared, "Fail if fewer devices are found",
       set_plan<&Plan::expected_devices, parse_count>, program_only},
      {"require-image-speedup", "RATIO", one, bench,
       "Fail a routine that is not this many times as fast on images as on buffers", require_speedup,
       after_steps},
  };
  return options;
}

RunOptions resolve_options(const std::vector<GivenOption>& given, Choices choices) {
  RunOptions run{.plan = {.seed = std::random_device{}()}};
  apply_options(given, false, run, choices);
  for (const Step& step : plan_steps(run.plan.level, choices)) {
    (check_named(step.check).run_on_peers ? run.plan.peer_steps : run.plan.steps).push_back(step);
  }
  apply_options(given, true, run, choices);
  if (run.selectors.empty()) run.selectors.push_back(parse_selector("gpu"));
  return run;
}

Plan RunOptions::plan_for(const DeviceInfo& device) const {
  // A CPU device competes with everything else on the machine, and its driver may compile inside a launch.
  constexpr Seconds cpu_hang_timeout{120};
  Plan suited = plan;
  if (device.kind == DeviceKind::cpu && !has_hang_timeout && plan.injection != Injection::hang) {
    suited.hang_timeout = std::max(plan.hang_timeout, cpu_hang_timeout);
  }
  return suited;
}

}  // namespace gpuvet
