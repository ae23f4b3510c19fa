#include "fleet/slurm/drain_reason.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/causes.hpp"
#include "base/text.hpp"
#include "fleet/reports/work.hpp"
#include "model/names.hpp"
#include "os/attribute.hpp"
#include "output/machine/status_line.hpp"
#include "output/wording.hpp"

namespace gpuvet::fleet {
namespace {

constexpr std::string_view reason_start = "gpuvet: ";
constexpr std::string_view test_start = " Test: ";

using Fields = std::vector<std::string>;  // as KEY=VALUE

const Step* step_of(const Plan& plan, const std::string& check) {
  const Step* step = find_by(plan.steps, &Step::check, check);
  return step != nullptr ? step : find_by(plan.peer_steps, &Step::check, check);
}

// The check that failed. Where only the card's records or sensors did, the first that heated it.
const CheckResult* check_that_found(const DeviceReport& card) {
  const CheckResult* failed =
      find_where(card.checks, [](const CheckResult& one) { return one.status >= Status::fail; });
  if (failed != nullptr) return failed;
  return find_where(card.checks, [](const CheckResult& one) { return one.traits.heats && one.first_start; });
}

// Those that the user gave. A time counts only as far as the run went.
Fields settings_of(const CheckResult& check, const Report& report) {
  const Step* step = step_of(report.plan, check.name);
  Fields fields;
  for (auto [name, value] : step != nullptr ? step->settings : Settings{}) {
    if (Seconds* time = std::get_if<Seconds>(&value))
      *time = std::min(*time, Seconds(std::ceil(report.seconds.count())));
    fields.push_back(fmt::format("set.{}={}", name, format_value(value)));
  }
  return fields;
}

// Those of --case or of --skip-case.
std::vector<std::string> case_globs(const Plan& plan, const std::string& check,
                                    std::vector<std::string> Step::*list) {
  const Step* step = step_of(plan, check);
  return step != nullptr ? step->*list : std::vector<std::string>{};
}

// What every test has is left out.
Fields describe_test_of(const DeviceReport& card, const Report& report) {
  const Plan& plan = report.plan;
  const CheckResult* check = check_that_found(card);
  Fields fields;
  if (check != nullptr) fields.push_back("check=" + check->name);
  if (plan.level > Level::quick) fields.push_back(fmt::format("level={}", name_of(plan.level)));
  if (const Seconds time = std::min(plan.duration.value_or(Seconds(0)), report.seconds); time >= Seconds(1))
    fields.push_back(fmt::format("seconds={}", static_cast<std::uint64_t>(time.count())));
  if (check == nullptr) return fields;
  if (check->traits.subject == Subject::memory)
    fields.push_back(fmt::format("mib={}", card.memory.tested_bytes / mib));
  if (check->first_bad_pass > 0U && !plan.duration)
    fields.push_back(fmt::format("passes={}", *check->first_bad_pass + 1));
  for (const auto& [key, list] : {std::pair{"cases=", &Step::cases}, {"skipped=", &Step::skipped_cases}}) {
    const std::vector<std::string> globs = case_globs(plan, check->name, list);
    if (!globs.empty()) fields.push_back(key + join(globs, ","));
  }
  std::ranges::move(settings_of(*check, report), std::back_inserter(fields));
  return fields;
}

// What only the run's options made a failure.
Fields describe_demands(const Report& report) {
  const Plan& plan = report.plan;
  std::vector<Finding> failures =
      transformed(output::all_findings(report), [](const auto& one) { return *one.finding; });
  std::erase_if(failures, [](const Finding& finding) { return finding.severity != Severity::fail; });
  const auto has = [&](const Cause& cause) { return contains(failures, cause.code, &Finding::code); };
  Fields fields;
  if (has(cause::missing_device) && plan.expected_devices)
    fields.push_back(fmt::format("devices={}", *plan.expected_devices));
  if (has(cause::below_floor) && plan.min_bytes_per_second)
    fields.push_back(fmt::format("bandwidth={:.0f}", std::floor(*plan.min_bytes_per_second)));
  if (has(cause::below_floor) && plan.min_flops_per_second)
    fields.push_back(fmt::format("flops={:.0f}", std::floor(*plan.min_flops_per_second)));
  std::set<std::string> warnings;
  for (const Finding& finding : failures) {
    if (finding.usual_severity() != Severity::fail) warnings.insert(finding.code);
  }
  if (!warnings.empty()) fields.push_back("without=" + join(Fields(warnings.begin(), warnings.end()), ","));
  return fields;
}

// One for each card that failed, but none twice.
std::vector<std::string> describe_failed_tests(const Report& report) {
  std::vector<std::string> tests;
  const auto add = [&](const Fields& fields) {
    if (!fields.empty()) add_once(tests, join(fields, " "));
  };
  for (const DeviceReport& card : report.devices) {
    if (card.verdict == Verdict::fail && !report.plan.records_only) add(describe_test_of(card, report));
  }
  add(describe_demands(report));
  return tests;
}

// Such as "check=memory.march mib=4". A node that has failed again may have several.
std::vector<std::string> failed_tests_in(const std::string& reason) {
  std::vector<std::string> tests;
  for (std::size_t at = reason.find(test_start); at != std::string::npos; at = reason.find(test_start, at)) {
    at += test_start.size();
    tests.push_back(reason.substr(at, (reason + " ").find(". ", at) - at));
  }
  return tests;
}

std::map<std::string, std::string> fields_of_test(const std::string& test) {
  std::map<std::string, std::string> fields;
  for (const std::string& word : split(test, ' ')) {
    if (const std::size_t sign = word.find('='); sign != std::string::npos)
      fields[word.substr(0, sign)] = word.substr(sign + 1);
  }
  return fields;
}

bool still_warns_of(const Report& passed, std::string_view code) {
  return std::ranges::any_of(output::all_findings(passed), [&](const auto& one) {
    return one.finding->code == code && !one.finding->is_ignored();
  });
}

// A check that this release lacks, or a value that it does not take, cannot be matched.
bool has_setting(const Report& passed, const std::string& check_name, const std::string& name,
                 const std::string& text) {
  const Check* check = find_by(all_checks(), &Check::name, check_name);
  const Step* step = step_of(passed.plan, check_name);
  const Parameter* parameter = check != nullptr ? check->parameter(name) : nullptr;
  if (step == nullptr || parameter == nullptr) return false;
  const Settings used = check->resolve(step->settings, passed.plan.level);
  try {
    return used.contains(name) && covers_setting(parameter, used.at(name), parameter->parse(text));
  } catch (const UsageError&) {
    return false;
  }
}

std::optional<std::string> why_weaker_than(const std::string& test, const Report& passed) {
  const Plan& plan = passed.plan;
  std::map<std::string, std::string> failed = fields_of_test(test);
  const auto number = [&](const char* key) { return os::leading_number(failed[key]).value_or(0); };
  const auto ran_the_check = [&](const DeviceReport& card) {
    const CheckResult* check = find_by(card.checks, &CheckResult::name, failed["check"]);
    return check != nullptr && check->status == Status::pass && check->passes >= number("passes");
  };
  // What is free differs from run to run, so a tenth may be missing.
  const auto had_the_memory = [&](const DeviceReport& card) {
    return card.memory.tested_bytes / mib >= number("mib") - number("mib") / 10;
  };
  if (from_name<Level>(failed["level"]) > plan.level)
    return fmt::format("it failed at the {} level", failed["level"]);
  if (!failed["check"].empty() && std::ranges::none_of(passed.devices, ran_the_check)) {
    const std::string pass = number("passes") > 1 ? " in pass " + failed["passes"] : "";
    return fmt::format("it failed {}{}, which this test did not reach", failed["check"], pass);
  }
  const std::vector<std::string> chosen = case_globs(plan, failed["check"], &Step::cases);
  const auto is_chosen = [&](const std::string& glob) { return contains(chosen, glob); };
  if (!chosen.empty() &&
      (failed["cases"].empty() || !std::ranges::all_of(split(failed["cases"], ','), is_chosen)))
    return fmt::format("it failed {}, of which this test ran only the cases {}", failed["check"],
                       join(chosen, ","));
  for (const std::string& glob : case_globs(plan, failed["check"], &Step::skipped_cases)) {
    if (!contains(split(failed["skipped"], ','), glob))
      return fmt::format("it failed {}, of which this test skipped the cases {}", failed["check"], glob);
  }
  if (!plan.memory.is_default() && std::ranges::none_of(passed.devices, had_the_memory))
    return fmt::format("it failed a test of {} MiB, and this one had less memory", number("mib"));
  if (const Seconds time(number("seconds")); passed.seconds < time)
    return fmt::format("it failed a test of {}, and this one was shorter", format_time(time));
  for (const auto& [key, value] : failed) {
    if (key.starts_with("set.") && !has_setting(passed, failed["check"], key.substr(4), value))
      return fmt::format("it failed with --set {}.{}={}, and this test did less", failed["check"],
                         key.substr(4), value);
  }
  return std::nullopt;
}

std::optional<std::string> why_demands_are_unmet(const std::string& test, const Report& passed) {
  std::map<std::string, std::string> failed = fields_of_test(test);
  const auto number = [&](const char* key) { return os::leading_number(failed[key]).value_or(0); };
  const auto asks_for = [&](std::optional<double> floor, const char* key) {
    return floor.value_or(0) >= static_cast<double>(number(key));
  };
  if (passed.devices.size() < number("devices"))
    return fmt::format("it should have {} devices, and the test had {}", number("devices"),
                       passed.devices.size());
  if (!asks_for(passed.plan.min_bytes_per_second, "bandwidth") ||
      !asks_for(passed.plan.min_flops_per_second, "flops"))
    return "it was too slow, and this test asked for less speed";
  for (const std::string& code : split(failed["without"], ',')) {
    if (still_warns_of(passed, code)) return code + " is still there, as a warning";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> drain_reason(const Report& report) {
  if (report.verdict != Verdict::fail) return std::nullopt;
  const std::string line = output::status_line(output::ExitStyle::slurm, report);
  std::string reason = fmt::format("{}{}", reason_start, trim(line.substr(line.find(' '))));
  const std::vector<std::string> tests = describe_failed_tests(report);
  if (tests.empty()) return reason;
  // The message's first sentence leaves room, since Slurm's accounting keeps only 255 bytes.
  if (const std::size_t stop = reason.find(". "); stop != std::string::npos) reason.resize(stop + 1);
  for (const std::string& test : tests) reason += fmt::format("{}{}.", test_start, test);
  return reason;
}

bool is_gpuvets_reason(std::string_view reason) { return reason.starts_with(reason_start); }

std::string with_earlier_tests(std::string reason, const std::string& earlier) {
  for (const std::string& test : failed_tests_in(earlier)) {
    if (!contains(failed_tests_in(reason), test)) reason += fmt::format("{}{}.", test_start, test);
  }
  return reason;
}

std::optional<std::string> why_pass_is_too_weak(const Report& passed, const std::string& reason) {
  const std::size_t code_end = reason.find_first_of(" ,:", reason_start.size());
  const std::string code = reason.substr(0, code_end).substr(reason_start.size());
  // An uncorrectable error leaves its warning for life, even after the reset that it asks for.
  if (code != cause::errors_since_reset.code && still_warns_of(passed, code))
    return code + " is still there, as a warning";

  for (const std::string& test : failed_tests_in(reason)) {
    if (auto shortfall = why_weaker_than(test, passed)) return shortfall;
    if (auto shortfall = why_demands_are_unmet(test, passed)) return shortfall;
  }
  return std::nullopt;
}

}  // namespace gpuvet::fleet
