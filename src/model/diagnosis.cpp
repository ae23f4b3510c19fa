#include "model/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "model/text.hpp"

namespace gpuvet {
namespace {

std::string reproducing_command(const DeviceReport& device, const CheckResult& check, const Plan& plan) {
  std::vector<std::string> words{"gpuvet",   "--device", selector_for(device.info), "--only",
                                 check.name, "--seed",   std::to_string(plan.seed)};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (plan.level != Level::quick) add("--level", std::string(name_of(plan.level)));
  if (plan.memory.bytes) add("--memory", fmt::format("{}M", *plan.memory.bytes / mib));
  if (plan.memory.percent_of_free) add("--memory", fmt::format("{}%", *plan.memory.percent_of_free));
  if (check.first_bad_pass > 0) add("--passes", std::to_string(*check.first_bad_pass + 1));
  Settings settings = check.adapted;
  for (const Step& step : plan.steps) {
    if (step.check == check.name) settings.insert(step.settings.begin(), step.settings.end());
  }
  for (const auto& [key, value] : settings) {
    add("--set", fmt::format("{}.{}={}", check.name, key, format_value(value)));
  }
  const auto bad_case = std::find_if(check.cases.begin(), check.cases.end(),
                                     [](const CaseResult& one) { return one.status >= Status::error; });
  if (bad_case != check.cases.end()) add("--case", bad_case->name);
  return shell_line(words);
}

std::vector<Finding> findings_of(const CheckResult& check) {
  std::vector<Finding> findings;
  if (check.tally.words > 0) findings.push_back(make_finding(cause::wrong_data, describe_faults(check)));
  if (check.finding) findings.push_back(*check.finding);
  const Severity due = check.status == Status::error ? Severity::inconclusive : Severity::fail;
  const bool covered = std::any_of(findings.begin(), findings.end(),
                                   [&](const Finding& finding) { return finding.severity >= due; });
  if (check.status >= Status::error && !covered) {
    const Cause& plain = check.status == Status::error  ? cause::worker_died
                         : check.status == Status::hung ? cause::hang
                                                        : cause::wrong_data;
    findings.push_back(make_finding(plain, check.reason.value_or("no reason was recorded")));
  }
  return findings;
}

}  // namespace

std::string describe_faults(const CheckResult& check) {
  std::string text = fmt::format("{} ({})", format_count(check.tally.words, "wrong word"),
                                 format_count(check.tally.bits(), "bit"));
  if (check.faults.empty()) return text;
  const Fault& fault = check.faults.front();
  const std::string place =
      fault.detail.empty() ? fmt::format("buffer {} offset {:#x}", fault.buffer, fault.offset) : fault.detail;
  return fmt::format("{}; {} was {:#010x}, not {:#010x}", text, place, fault.actual.bits,
                     fault.expected.bits);
}

std::vector<Finding> diagnose(const DeviceReport& device, const Plan& plan) {
  std::vector<Finding> findings;
  for (const CheckResult& check : device.checks) {
    for (Finding& finding : findings_of(check)) {
      const bool known = std::any_of(findings.begin(), findings.end(),
                                     [&](const Finding& other) { return other.code == finding.code; });
      if (known) continue;
      finding.message = fmt::format("{}: {}.", check.name, finding.message);
      if (finding.code != cause::interrupted.code) finding.command = reproducing_command(device, check, plan);
      findings.push_back(finding);
    }
  }
  return findings;
}

}  // namespace gpuvet
