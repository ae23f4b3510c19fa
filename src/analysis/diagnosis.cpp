#include "analysis/diagnosis.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace diagnosis {
namespace {

// What a check's end says besides wrong data.
std::vector<Finding> other_findings(const CheckResult& check) {
  std::vector<Finding> findings;
  if (check.finding && check.finding->code != cause::wrong_data.code) findings.push_back(*check.finding);
  const Severity due = check.status == Status::error ? Severity::inconclusive : Severity::fail;
  const bool covered = has_wrong_data(check) || (check.finding && check.finding->severity >= due);
  if (check.status >= Status::error && !covered) {
    findings.push_back(make_finding(check.status == Status::hung ? cause::hang : cause::worker_died,
                                    check.reason.value_or("no reason was recorded")));
  }
  return findings;
}

// The link is told apart from a lasting fault in a part of the memory by its own checks, and bad data lines
// from other faults by their bits.
std::vector<Explanation> explain_memory(const Evidence& evidence, const std::optional<Explanation>& link) {
  for (const auto rule : {explain_stuck_cells, explain_aliasing, explain_block, explain_stride}) {
    if (const std::optional<Explanation> cells = rule(evidence)) {
      return link ? std::vector{*cells, *link} : std::vector{*cells};
    }
  }
  if (std::vector<Explanation> lanes = explain_lanes(evidence); !lanes.empty()) return lanes;
  for (const auto rule : {explain_retention, explain_channel}) {
    if (const std::optional<Explanation> found = rule(evidence)) return {*found};
  }
  return {};
}

// Bad memory can spoil every check, and so can a bad compute unit, so the first cause that fits stands for
// all the wrong data that it could have made.
std::vector<Explanation> fewest_explanations(const Evidence& evidence) {
  // A unit that reads wrongly makes sound cells look bad.
  if (all_rereads_right(evidence)) {
    if (const std::optional<Explanation> unit = explain_compute_unit(evidence)) return {*unit};
  }
  const std::optional<Explanation> link = explain_link(evidence);
  if (std::vector<Explanation> found = explain_memory(evidence, link); !found.empty()) {
    if (const std::optional<Explanation> unit = explain_unit_beside(evidence, found.front()))
      found.push_back(*unit);
    return found;
  }
  // Bad memory may have spoiled the search's digests.
  if (const std::optional<Explanation> lane = explain_instruction(evidence); lane && evidence.placed.empty())
    return {*lane};
  for (const auto rule : {explain_compiler, explain_compute_unit, explain_bad_read}) {
    if (const std::optional<Explanation> found = rule(evidence)) return {*found};
  }
  return {link && evidence.placed.empty() ? *link : describe_unexplained(evidence)};
}

std::string_view conclusion_of_wrong_data(const Evidence& evidence, const CheckResult& lead) {
  if (evidence.tally.words > 1) return cause::stuck_cell.nature.conclusion;
  return lead.traits.subject == Subject::arithmetic ? "A result was wrong." : "Data was spoiled.";
}

std::string mention_the_rest(const Evidence& evidence, const std::vector<Explanation>& explanations) {
  Checks rest = evidence.wrong;
  for (const Explanation& explanation : explanations) {
    for (const CheckResult* check : explanation.checks) std::erase(rest, check);
  }
  if (rest.empty()) return "";
  return fmt::format(" There was also wrong data in {}, perhaps from the same cause.", name_checks(rest));
}

std::vector<Finding> wrong_data_findings(const DeviceReport& device, const Plan& plan) {
  const Evidence evidence(device);
  std::vector<Explanation> explanations = fewest_explanations(evidence);
  add_channel(evidence, explanations.front());
  explanations.front().finding.message += mention_the_rest(evidence, explanations);
  if (const std::optional<Explanation> hot = explain_heat(evidence, explanations.front())) {
    explanations.front() = *hot;
  }
  std::vector<Finding> findings;
  for (const Explanation& explanation : explanations) {
    const CheckResult& lead = *explanation.checks.front();
    Finding& finding = findings.emplace_back(explanation.finding);
    const std::string_view conclusion = finding.code == cause::wrong_data.code
                                            ? conclusion_of_wrong_data(evidence, lead)
                                            : nature_of(finding.code).conclusion;
    const std::string opening =
        explanation.gist.empty()
            ? std::string(conclusion)
            : fmt::format("{}: {}.", conclusion.substr(0, conclusion.size() - 1), explanation.gist);
    finding.message = fmt::format("{} {}: {}", opening, lead.name, finding.message);
    finding.command = reproducing_command(device, plan, lead, explanation.company);
  }
  return findings;
}

}  // namespace
}  // namespace diagnosis

std::string describe_faults(const CheckResult& check) {
  if (check.forms && !check.forms->faulty.empty()) {
    const std::size_t others = check.forms->faulty.size() - 1;
    return fmt::format("wrong results of {}{}", check.forms->faulty.front().name,
                       others > 0 ? " and " + format_count(others, "other form") : "");
  }
  const bool has_own_words = check.finding && check.finding->code == cause::wrong_data.code;
  if (has_own_words && check.faults.empty()) return check.finding->message;
  if (check.tally.words == 0) return check.reason.value_or("no reason was recorded");
  std::string text = format_count(check.tally.words, "wrong word");
  if (check.tally.bits() > 0) text += fmt::format(" ({})", format_count(check.tally.bits(), "bit"));
  if (check.faults.empty()) return text;
  const Fault& fault = check.faults.front();
  const std::string place =
      fault.detail.empty() ? fmt::format("buffer {} offset {:#x}", fault.buffer, fault.offset) : fault.detail;
  return fmt::format("{}; {} was {:#010x}, not {:#010x}", text, place, fault.actual.bits,
                     fault.expected.bits);
}

std::vector<Finding> diagnose(const DeviceReport& device, const Plan& plan) {
  std::vector<Finding> findings;
  bool explained = false;
  for (const CheckResult& check : device.checks) {
    if (diagnosis::has_wrong_data(check) && !explained) {
      for (const Finding& finding : diagnosis::wrong_data_findings(device, plan)) findings.push_back(finding);
      explained = true;
    }
    for (Finding& finding : diagnosis::other_findings(check)) {
      if (contains(findings, finding.code, &Finding::code)) continue;
      const std::string_view conclusion = nature_of(finding.code).conclusion;
      finding.message = std::string(trim(fmt::format("{} {}: {}.", conclusion, check.name, finding.message)));
      if (finding.code != cause::interrupted.code) {
        finding.command = diagnosis::reproducing_command(device, plan, check);
      }
      findings.push_back(finding);
    }
  }
  return findings;
}

}  // namespace gpuvet
