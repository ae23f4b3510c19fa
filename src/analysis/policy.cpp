#include "analysis/policy.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuvet {
namespace {

// These are about the test, and not about the card.
bool is_spared_by_strict(std::string_view code) {
  return is_among(code, {cause::spilled, cause::path_unusable, cause::worker_left, cause::tests_stopped,
                         cause::unguarded, cause::future_date, cause::operator_varied});
}

bool only_explains_a_row(std::string_view code) {
  return is_among(code, {cause::injected, cause::not_tested, cause::shared, cause::repeated});
}

// Of the failures, only what a card has on record, and its speed. Any other is wrong data, may stand for
// wrong data, or left work undone, as does all that is inconclusive.
bool may_be_ignored(std::string_view code, Severity severity) {
  if (severity == Severity::warning) return !only_explains_a_row(code);
  return severity == Severity::fail &&
         is_among(code, {cause::remap_failed, cause::worn_out, cause::recovery_needed, cause::hardware_event,
                         cause::errors_since_reset, cause::remap_pending, cause::repair_pending,
                         cause::fabric_fault, cause::below_floor, cause::lasting_growth});
}

// Of the lightest row that has the code.
std::optional<Severity> least_severity_of(std::string_view code) {
  std::optional<Severity> least;
  for (const Cause* row : cause::all) {
    if (row->code == code) least = std::min(least.value_or(row->severity), row->severity);
  }
  return least;
}

std::string suggest_code(const std::string& unknown) {
  const auto distance = [&](const Cause* row) { return edit_distance(unknown, row->code); };
  const Cause* nearest = std::ranges::min(cause::all, {}, distance);
  if (distance(nearest) <= unknown.size() / 3) return fmt::format("did you mean {}?", nearest->code);
  std::vector<std::string> longer;
  for (const Cause* row : cause::all) {
    if (unknown.size() > 2 && row->code.find(unknown) != std::string_view::npos)
      add_once(longer, std::string(row->code));
  }
  if (!longer.empty()) return fmt::format("did you mean {}?", join(longer, " or "));
  return "the manual's page on findings lists the codes";
}

// `others` is the other list.
std::string parse_finding_code(const std::string& text, const std::vector<std::string>& others) {
  std::string code = to_lower(trim(text));
  if (!least_severity_of(code)) throw UsageError("no finding has that code; " + suggest_code(code));
  if (only_explains_a_row(code)) throw UsageError("it only explains a row of a merge, and judges nothing");
  if (contains(others, code)) throw UsageError("it is given to both --fail-on and --ignore; drop one");
  return code;
}

std::optional<PolicyOption> option_for(const Policy& policy, const Finding& finding) {
  const std::string& code = finding.code;
  if (contains(policy.ignore, code) && may_be_ignored(code, finding.usual_severity()))
    return PolicyOption::ignore;
  if (finding.severity != Severity::warning || only_explains_a_row(code)) return std::nullopt;
  if (contains(policy.fail_on, code)) return PolicyOption::fail_on;
  if (policy.strict && !is_spared_by_strict(code)) return PolicyOption::strict;
  return std::nullopt;
}

}  // namespace

void add_to_fail_on(Policy& policy, const std::string& text) {
  const std::string code = parse_finding_code(text, policy.ignore);
  if (least_severity_of(code) == Severity::inconclusive)
    throw UsageError("it is no warning; it already makes the verdict inconclusive, with exit status 3");
  add_once(policy.fail_on, code);
}

void add_to_ignore(Policy& policy, const std::string& text) {
  const std::string code = parse_finding_code(text, policy.fail_on);
  const Severity severity = least_severity_of(code).value();
  if (severity == Severity::inconclusive)
    throw UsageError("it cannot be ignored, since it says that something was not tested or not read");
  if (!may_be_ignored(code, severity)) {
    throw UsageError(
        "wrong data cannot be ignored, nor can a failed check or a card that hung or is gone; only warnings "
        "can, and failures for a card's records or speed");
  }
  add_once(policy.ignore, code);
}

bool apply_policy(const Policy& policy, Finding& finding) {
  const std::optional<PolicyOption> option = option_for(policy, finding);
  if (!option || (finding.policy && finding.policy->option == option)) return false;
  if (!finding.policy)
    finding.policy = PolicyChange{.usual_severity = finding.severity, .usual_action = finding.action};
  finding.policy->option = *option;
  const bool ignores = finding.is_ignored();
  finding.severity = ignores ? Severity::warning : Severity::fail;
  finding.action = ignores ? Action::none : finding.policy->usual_action;
  finding.message += fmt::format(" Under --{}, {} {}.", name_of(*option), finding.code,
                                 ignores ? "counts for nothing" : "is a failure");
  return true;
}

bool apply_policy(const Policy& policy, std::vector<Finding>& findings) {
  bool has_changed = false;
  for (Finding& finding : findings) has_changed = apply_policy(policy, finding) || has_changed;
  return has_changed;
}

}  // namespace gpuvet
