// The command line that reproduces a finding.
#include <fmt/format.h>

#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet::diagnosis {
namespace {

// What the check chose to suit the device, and what the user set.
Settings settings_of(const CheckResult& check, const Plan& plan) {
  Settings settings = check.adapted;
  for (const Step& step : check.traits.subject == Subject::peers ? plan.peer_steps : plan.steps) {
    if (step.check == check.name) settings.insert(step.settings.begin(), step.settings.end());
  }
  return settings;
}

// Arithmetic that went wrong before its own turn did so beside the memory checks, and may need them.
bool ran_beside(const CheckResult& other, const CheckResult& failed) {
  const bool failed_early =
      failed.first_error && !(failed.first_start && failed.first_start <= failed.first_error);
  return failed_early && failed.traits.subject == Subject::arithmetic &&
         other.traits.subject == Subject::memory;
}

}  // namespace

std::string reproducing_command(const DeviceReport& device, const Plan& plan, const CheckResult& check,
                                const Checks& company) {
  Checks checks;  // in the order of the run
  for (const CheckResult& one : device.checks) {
    if (&one == &check || contains(company, &one) || ran_beside(one, check)) checks.push_back(&one);
  }
  std::vector<std::string> words{"gpuvet"};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  const bool takes_all_cards = check.traits.subject == Subject::peers;
  if (!takes_all_cards) add("--device", selector_for(device.info, plan.has_program_indices));
  add("--only", join(transformed(checks, &CheckResult::name), ","));
  add("--seed", std::to_string(plan.seed));
  if (plan.level != Level::quick) add("--level", std::string(name_of(plan.level)));
  if (plan.memory.bytes) add("--memory", fmt::format("{}M", *plan.memory.bytes / mib));
  if (plan.memory.percent_of_free) add("--memory", fmt::format("{}%", *plan.memory.percent_of_free));
  if (check.first_bad_pass > 0) add("--passes", std::to_string(*check.first_bad_pass + 1));
  for (const CheckResult* one : checks) {
    for (const auto& [key, value] : settings_of(*one, plan))
      add("--set", fmt::format("{}.{}={}", one->name, key, format_value(value)));
  }
  const CaseResult* bad_case =
      find_where(check.cases, [](const CaseResult& one) { return one.status >= Status::error; });
  // --case drops every check that has no such case.
  if (bad_case != nullptr && checks.size() == 1) {
    add("--case", bad_case->name);
    return shell_line(words);
  }
  for (const Step& step : plan.steps) {
    if (!contains(checks, step.check, &CheckResult::name)) continue;
    for (const std::string& glob : step.skipped_cases) add("--skip-case", step.check + "/" + glob);
  }
  return shell_line(words);
}

}  // namespace gpuvet::diagnosis
