#include "engine/planner.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "checks/catalog.hpp"

namespace gpuvet {
namespace {

bool is_offered(const Check& check, bool only_benchmarks) {
  return !only_benchmarks || check.traits.benchmark != Benchmark::no;
}

bool names_a_check(const std::string& glob, bool only_benchmarks = false) {
  return std::ranges::any_of(all_checks(), [&](const Check& check) {
    return is_offered(check, only_benchmarks) && glob_matches(glob, check.name);
  });
}

void apply_setting(std::vector<Step>& steps, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::size_t dot = setting.rfind('.', equals);
  if (equals == std::string::npos || dot == std::string::npos) {
    throw UsageError("expected CHECK.KEY=VALUE, as in memory.fade.wait=90m");
  }
  const std::string glob = setting.substr(0, dot);
  const std::string key = setting.substr(dot + 1, equals - dot - 1);
  std::vector<std::string> keys;
  bool selected = false;
  bool applied = false;
  for (Step& step : steps) {
    if (!glob_matches(glob, step.check)) continue;
    selected = true;
    for (const Parameter& parameter : check_named(step.check).parameters) {
      add_once(keys, parameter.name);
      if (parameter.name != key) continue;
      step.settings[key] = parameter.parse(setting.substr(equals + 1));
      applied = true;
    }
  }
  if (applied) return;
  if (selected) {
    throw UsageError(fmt::format("{} has no parameter \"{}\"; it has {}", glob, key,
                                 keys.empty() ? "none" : join(keys, ", ")));
  }
  throw UsageError(names_a_check(glob)
                       ? fmt::format("{} is not in this run; select it with --only or --level", glob)
                       : fmt::format("no check is called {}; `gpuvet checks` lists them", glob));
}

std::vector<std::string> cases_of(const Check& check) {
  return check.cases ? check.cases() : std::vector<std::string>{};
}

// A pattern is CASE, or CHECK/CASE as piglit and JUnit name a case. Returns the glob for its cases, if
// `check` has any of them.
std::optional<std::string> case_glob_for(const Check& check, const std::string& pattern) {
  const std::size_t slash = pattern.find('/');
  const bool names_checks = slash != std::string::npos;
  if (names_checks && !glob_matches(pattern.substr(0, slash), check.name)) return std::nullopt;
  const std::string glob = names_checks ? pattern.substr(slash + 1) : pattern;
  const auto matches = [&](const std::string& name) { return glob_matches(glob, name); };
  return std::ranges::any_of(cases_of(check), matches) ? std::optional(glob) : std::nullopt;
}

// Keeps the checks that have a matching case.
void apply_cases(std::vector<Step>& steps, const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    bool matched = false;
    for (Step& step : steps) {
      const std::optional<std::string> glob = case_glob_for(check_named(step.check), pattern);
      if (!glob) continue;
      step.cases.push_back(*glob);
      matched = true;
    }
    if (!matched) {
      throw UsageError(fmt::format(
          "--case {}: no selected check has such a case; `gpuvet checks NAME` lists them", pattern));
    }
  }
  if (!patterns.empty()) std::erase_if(steps, [](const Step& step) { return step.cases.empty(); });
}

bool skips_every_case(const Step& step) {
  const auto is_left = [&](const std::string& name) {
    const bool is_wanted = step.cases.empty() || any_glob_matches(step.cases, name);
    return is_wanted && !any_glob_matches(step.skipped_cases, name);
  };
  return !step.skipped_cases.empty() && std::ranges::none_of(cases_of(check_named(step.check)), is_left);
}

// As with --skip, a pattern may name what this run lacks, so that one list serves all of a driver's jobs.
void apply_skipped_cases(std::vector<Step>& steps, const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    const auto has_such_a_case = [&](const Check& check) {
      return case_glob_for(check, pattern).has_value();
    };
    if (std::ranges::none_of(all_checks(), has_such_a_case)) {
      throw UsageError(
          fmt::format("--skip-case {}: no check has such a case; `gpuvet checks NAME` lists them", pattern));
    }
    for (Step& step : steps) {
      if (const auto glob = case_glob_for(check_named(step.check), pattern))
        add_once(step.skipped_cases, *glob);
    }
  }
  if (std::ranges::all_of(steps, skips_every_case)) throw UsageError("--skip-case leaves no case to run");
}

void refuse_cases_of_benchmarks(const Choices& choices) {
  if (choices.cases.empty() && choices.skipped_cases.empty()) return;
  throw UsageError(fmt::format("{}: benchmarks have no cases; choose among them with --only or --skip",
                               choices.cases.empty() ? "--skip-case" : "--case"));
}

}  // namespace

void require_matching_checks(std::string_view option, const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (names_a_check(glob)) continue;
    throw UsageError(
        fmt::format("{} {}: no check has such a name; `gpuvet checks` lists them", option, glob));
  }
}

std::vector<Step> plan_steps(Level level, const Choices& choices) {
  require_matching_checks("--only", choices.only);
  require_matching_checks("--skip", choices.skip);
  for (const std::string& glob : choices.only) {
    if (names_a_check(glob, choices.benchmarks)) continue;
    throw UsageError(fmt::format("--only {}: that is no benchmark; name one such as bench.sgemm", glob));
  }
  std::vector<Step> steps;
  for (const Check& check : all_checks()) {
    if (!is_offered(check, choices.benchmarks)) continue;
    const bool usual = choices.benchmarks || at_level(check.levels, level);
    const bool wanted = choices.only.empty() ? usual : any_glob_matches(choices.only, check.name);
    if (wanted && !any_glob_matches(choices.skip, check.name)) steps.push_back({.check = check.name});
  }
  if (steps.empty()) throw UsageError("--skip leaves no check to run");
  if (choices.benchmarks) refuse_cases_of_benchmarks(choices);
  apply_cases(steps, choices.cases);
  apply_skipped_cases(steps, choices.skipped_cases);
  for (const std::string& setting : choices.settings)
    parse_option("--set", setting, [&](const std::string& text) { apply_setting(steps, text); });
  for (Step& step : steps) {
    const Check& check = check_named(step.check);
    step.expected = Seconds(at_level(check.seconds, level));
    if (check.expected) step.expected += check.expected(check.resolve(step.settings, level));
  }
  return steps;
}

}  // namespace gpuvet
