// The public face of a report.
#include "api/result.hpp"

#include <fmt/format.h>

#include "api/float_environment.hpp"
#include "model/exit_status.hpp"
#include "model/names.hpp"
#include "output/formats.hpp"
#include "output/wording.hpp"

namespace gpuvet::library {
namespace {

// The public numbers are frozen, and the model's are not.
Status public_status(gpuvet::Status status) {
  static const std::map<gpuvet::Status, Status> statuses{{gpuvet::Status::skip, Status::skip},
                                                         {gpuvet::Status::pass, Status::pass},
                                                         {gpuvet::Status::error, Status::error},
                                                         {gpuvet::Status::fail, Status::fail},
                                                         {gpuvet::Status::hung, Status::hung}};
  return statuses.at(status);
}

Finding public_finding(const Decisive& placed) {
  const gpuvet::Finding& finding = *placed.finding;
  const Severity severity = finding.severity == gpuvet::Severity::fail      ? Severity::fail
                            : finding.severity == gpuvet::Severity::warning ? Severity::warning
                                                                            : Severity::inconclusive;
  return {finding.code, severity, finding.message, finding.next_step, finding.command.value_or("")};
}

}  // namespace

Verdict Report::verdict() const { return static_cast<Verdict>(exit_status(state_->report.verdict)); }

std::vector<CheckResult> Report::checks() const {
  std::vector<CheckResult> checks;
  for (const DeviceReport& device : state_->report.devices) {
    for (const gpuvet::CheckResult& check : device.checks) {
      checks.push_back({check.name, public_status(check.status), check.reason.value_or(""), check.tally.words,
                        check.seconds.count()});
    }
  }
  return checks;
}

std::vector<Finding> Report::findings() const {
  return transformed(output::all_findings(state_->report), public_finding);
}

std::string Report::action() const {
  const gpuvet::Report& report = state_->report;
  const std::optional<Action> action =
      report.devices.empty() ? action_of(report.findings) : report.devices.front().action;
  return std::string(name_of(action.value_or(Action::none)));
}

std::string Report::render(const std::string& format) const {
  const FloatEnvironment rounding;
  try {
    return output::format_named(format).render(state_->report, {});
  } catch (const UsageError& error) {
    throw std::invalid_argument(fmt::format("--format {}: {}", format, error.what()));
  }
}

}  // namespace gpuvet::library
