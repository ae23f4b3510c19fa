// The command line that reproduces a finding.
#include <fmt/format.h>

#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet::diagnosis {

std::string reproducing_command(const DeviceReport& device, const Plan& plan, const CheckResult& check,
                                const Checks& company) {
  Checks checks;
  std::vector<std::string> names;
  for (const CheckResult& one : device.checks) {
    if (&one != &check && std::ranges::find(company, &one) == company.end()) continue;
    checks.push_back(&one);
    names.push_back(one.name);
  }
  std::vector<std::string> words{"gpuvet",         "--device", selector_for(device.info), "--only",
                                 join(names, ","), "--seed",   std::to_string(plan.seed)};
  if (check.traits.subject == Subject::peers)
    words.erase(words.begin() + 1, words.begin() + 3);  // it takes all cards
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (plan.level != Level::quick) add("--level", std::string(name_of(plan.level)));
  if (plan.memory.bytes) add("--memory", fmt::format("{}M", *plan.memory.bytes / mib));
  if (plan.memory.percent_of_free) add("--memory", fmt::format("{}%", *plan.memory.percent_of_free));
  if (check.first_bad_pass > 0) add("--passes", std::to_string(*check.first_bad_pass + 1));
  for (const CheckResult* one : checks) {
    Settings settings = one->adapted;
    for (const Step& step : one->traits.subject == Subject::peers ? plan.peer_steps : plan.steps) {
      if (step.check == one->name) settings.insert(step.settings.begin(), step.settings.end());
    }
    for (const auto& [key, value] : settings) {
      add("--set", fmt::format("{}.{}={}", one->name, key, format_value(value)));
    }
  }
  const auto bad_case =
      std::ranges::find_if(check.cases, [](const CaseResult& one) { return one.status >= Status::error; });
  // --case drops every check that has no such case.
  if (bad_case != check.cases.end() && checks.size() == 1) add("--case", bad_case->name);
  return shell_line(words);
}

}  // namespace gpuvet::diagnosis
