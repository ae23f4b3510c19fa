#include "analysis/verdict.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/channel.hpp"
#include "analysis/claims.hpp"
#include "analysis/diagnosis.hpp"
#include "analysis/health_findings.hpp"
#include "analysis/link_findings.hpp"
#include "analysis/policy.hpp"
#include "analysis/port_findings.hpp"
#include "analysis/readability.hpp"
#include "analysis/slot_findings.hpp"
#include "analysis/speed.hpp"
#include "analysis/tuning.hpp"
#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet {
namespace {

Verdict verdict_for(Severity severity) {
  if (severity == Severity::warning) return Verdict::pass;
  return severity == Severity::fail ? Verdict::fail : Verdict::inconclusive;
}

// A pass needs proof, so whatever else leaves a device without a heavier finding gets one here.
void demand_proof(DeviceReport& device, const Plan& plan, const Policy& policy) {
  if (!would_pass(device.findings, policy)) return;
  const Health& health = device.health;
  if (const std::optional<std::string> failure = describe_driver_failure(health)) {
    // The finding that explains it is ignored.
    add_finding(device.findings, cause::card_unreadable, "The card cannot be read: {}.", *failure);
    return;
  }
  if (was_only_read(device, plan)) {
    if (has_readings(health)) return;
    Finding& finding =
        add_finding(device.findings, cause::nothing_verified,
                    "No record or sensor of the device could be read: {}.", describe_silence(health));
    finding.next_step = "Run gpuvet without status, which tests the device itself.";
    return;
  }
  if (const CheckResult* unfinished = find_by(device.checks, &CheckResult::passes, 0U)) {
    add_finding(device.findings, cause::interrupted, "The run ended early. {} did not finish.",
                unfinished->name);
  } else if (!contains(device.checks, Status::pass, &CheckResult::status)) {
    add_finding(device.findings, cause::nothing_verified, "Every selected check was skipped.");
  } else if (health.counts_current == false &&
             !contains(device.findings, cause::counts_unknown.code, &Finding::code)) {
    add_finding(
        device.findings, cause::counts_unknown,
        "The card gave its ECC counts before the checks and not after them, so new errors are unknown.");
  }
}

// Some checks compare only a part of the memory that the run took.
void limit_coverage(DeviceReport& device) {
  std::optional<double> most;
  for (const CheckResult& check : device.checks) {
    if (check.traits.subject != Subject::memory || check.status == Status::skip) continue;
    const std::optional<double> covered = check.metrics.covered_bytes;
    if (!covered) return;
    most = std::max(most, covered);
  }
  if (!most || *most >= static_cast<double>(device.memory.tested_bytes)) return;
  device.memory.basis = fmt::format("the checks compare only that much of the {} taken",
                                    format_size(device.memory.tested_bytes));
  device.memory.tested_bytes = static_cast<std::uint64_t>(std::max(*most, 0.0));
}

// A run that was stopped in a later pass has still shown something.
void mention_clean_passes(DeviceReport& device) {
  if (device.checks.empty() ||
      std::ranges::max(transformed(device.checks, &CheckResult::status)) > Status::pass)
    return;
  const std::uint64_t passes = std::ranges::min(device.checks, {}, &CheckResult::passes).passes;
  const auto passed = std::ranges::count_if(device.checks, [](const CheckResult& check) {
    return check.passes > 0 && check.status == Status::pass;
  });
  for (Finding& finding : device.findings) {
    if (passed == 0 || !is_among(finding.code, {cause::interrupted, cause::deadline})) continue;
    finding.message +=
        passes > 0 ? fmt::format(" Until then, all the checks had passed {}.", format_count(passes, "time"))
                   : fmt::format(" Until then, {} of {} had passed, and none had failed.", passed,
                                 format_count(device.checks.size(), "check"));
  }
}

// The codes stay, since the scripts that act on them are what is being rehearsed.
void mark_rehearsal(std::vector<Finding>& findings, Injection injection) {
  for (Finding& finding : findings) {
    if (finding.severity != Severity::fail) continue;
    finding.message += fmt::format(" A fault was made on purpose, by --inject {}.", name_of(injection));
    finding.next_step = "Do not return or drain the card for this. Only a run without --inject can judge it.";
    finding.command.reset();
    finding.action = Action::none;
  }
}

void conclude_device(DeviceReport& device, const Report& report) {
  const Plan& plan = report.plan;
  for (CheckResult& check : device.checks) {
    if (check.tally.words > 0 && check.status == Status::fail) check.reason = describe_faults(check);
    if (check.status == Status::skip && !check.reason) check.reason = "not run: the run ended first";
  }
  // These name the check that was running, which a verdict does not open with.
  for (Finding& finding : device.findings) {
    if (is_among(finding.code, {cause::too_hot, cause::driver_reset}))
      finding.message = fmt::format("{} {}", nature_of(finding.code).conclusion, finding.message);
  }
  if (device.channel) device.channel->judgement = judge_channel(device.channel->evidence, device.health);
  std::vector<Finding> diagnosed = diagnose(device, plan);
  if (!diagnosed.empty()) diagnosed.front().message += describe_failing_loads(device.tuning);
  if (plan.injection && device.injected) mark_rehearsal(diagnosed, *plan.injection);
  device.findings.insert(device.findings.begin(), diagnosed.begin(), diagnosed.end());
  for (const Finding& finding : judge_health(device.health, plan, report.seconds))
    device.findings.push_back(finding);
  const auto cards = transformed(report.devices, [](const DeviceReport& card) { return &card; });
  for (const Finding& finding : judge_link_records(device, usual_ports(device, cards), plan))
    device.findings.push_back(finding);
  judge_readability(device.health, device.findings);
  demand_proof(device, plan, plan.policy);
  device.shares = shares_of(device);
  conclude_tuning(device);
  std::vector<Finding> doubts = judge_speed(device, report);
  if (const std::optional<Finding> claims = judge_claims(device)) doubts.push_back(*claims);
  if (const std::optional<Finding> clock = judge_memory_clock(device)) doubts.push_back(*clock);
  device.findings.insert(device.findings.end(), doubts.begin(), doubts.end());
  mention_clean_passes(device);
  if (plan.injection && would_pass(device.findings, plan.policy)) {
    add_finding(device.findings, cause::injection_missed, "--inject {} had no effect on the checks that ran.",
                name_of(*plan.injection));
  }
  for (const Finding& finding : judge_floors(device, plan)) device.findings.push_back(finding);
  if (lacks_slot(device)) std::ranges::for_each(device.findings, advise_without_slot);
  give_verdict(device, plan.policy);
}

}  // namespace

void give_verdict(DeviceReport& device, const Policy& policy) {
  apply_policy(policy, device.findings);
  heaviest_first(device.findings);
  device.verdict = verdict_of(device.findings);
  device.action = action_of(device.findings);
}

Verdict verdict_of(const std::vector<Finding>& findings) {
  Verdict verdict = Verdict::pass;
  for (const Finding& finding : findings) verdict = std::max(verdict, verdict_for(finding.severity));
  return verdict;
}

bool would_pass(std::vector<Finding> findings, const Policy& policy) {
  apply_policy(policy, findings);
  return verdict_of(findings) == Verdict::pass;
}

void heaviest_first(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), weight_of);
}

std::optional<Action> action_of(const std::vector<Finding>& sorted) {
  std::optional<Action> action = sorted.empty() ? std::optional(Action::none) : std::nullopt;
  for (const Finding& finding : sorted) {
    if (finding.severity == sorted.front().severity) action = std::max(action, finding.action);
  }
  return action;
}

void conclude(Report& report) {
  if (report.devices.empty() && verdict_of(report.findings) == Verdict::pass)
    add_finding(report.findings, cause::no_device, "No device was tested.");
  conclude_links(report);
  // A card that is missing is taken to be like those that are here.
  if (!report.devices.empty() && std::ranges::all_of(report.devices, lacks_slot))
    std::ranges::for_each(report.findings, advise_without_slot);
  apply_policy(report.plan.policy, report.findings);
  heaviest_first(report.findings);
  report.verdict = verdict_of(report.findings);
  for (DeviceReport& device : report.devices) {
    conclude_device(device, report);
    report.verdict = std::max(report.verdict, device.verdict);
  }
  std::ranges::for_each(report.devices, limit_coverage);
}

Report with_finding(Report report, const Finding& finding) {
  report.findings.push_back(finding);
  heaviest_first(report.findings);
  report.verdict = std::max(report.verdict, verdict_for(finding.severity));
  return report;
}

void judge_again(Report& report, Policy policy) {
  policy.strict = false;
  if (report.plan.injection) return;
  bool has_changed = apply_policy(policy, report.findings);
  heaviest_first(report.findings);
  Verdict verdict = verdict_of(report.findings);
  for (DeviceReport& device : report.devices) {
    if (apply_policy(policy, device.findings)) {
      has_changed = true;
      // No proof was asked of a card that had failed.
      if (device.verdict != Verdict::pass) demand_proof(device, report.plan, policy);
      give_verdict(device, policy);
    }
    verdict = std::max(verdict, device.verdict);
  }
  if (has_changed) report.verdict = verdict;
}

Decisive decisive_finding(const Report& report) {
  if (report.verdict == Verdict::pass) return {};
  if (verdict_of(report.findings) == report.verdict) return {.finding = &report.findings.front()};
  for (const DeviceReport& device : report.devices) {
    if (device.verdict == report.verdict && !device.findings.empty()) {
      return {&device.findings.front(), &device};
    }
  }
  return {};
}

}  // namespace gpuvet
