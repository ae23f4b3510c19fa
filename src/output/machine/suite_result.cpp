#include "output/machine/suite_result.hpp"

#include <array>
#include <span>

namespace gpuvet::output {
namespace {

SuiteResult result_of_failure(std::optional<DriverFailure> failure) {
  if (failure == DriverFailure::crash) return SuiteResult::crash;
  return failure == DriverFailure::timeout ? SuiteResult::timeout : SuiteResult::fail;
}

SuiteResult result_of_status(Status status, std::optional<DriverFailure> failure) {
  if (status == Status::skip) return SuiteResult::skip;
  if (status == Status::pass) return SuiteResult::pass;
  if (status == Status::hung) failure = std::max(failure, std::optional(DriverFailure::timeout));
  return status == Status::error && !failure ? SuiteResult::warn : result_of_failure(failure);
}

// A crash or a hang must not hide another reason for which a card failed, so there the lightest counts.
SuiteResult result_of_verdict(Verdict verdict, std::vector<Finding> findings,
                              std::span<const DeviceReport> devices) {
  if (verdict == Verdict::pass) return SuiteResult::pass;
  std::optional<DriverFailure> heaviest;
  for (const DeviceReport& device : devices) {
    findings.insert(findings.end(), device.findings.begin(), device.findings.end());
    for (const CheckResult& check : device.checks) heaviest = std::max(heaviest, check.driver_failure);
  }
  std::vector<SuiteResult> failures;
  for (const Finding& finding : findings) {
    heaviest = std::max(heaviest, finding.driver_failure);
    if (finding.severity == Severity::fail) failures.push_back(result_of_failure(finding.driver_failure));
  }
  if (verdict == Verdict::inconclusive) return result_of_status(Status::error, heaviest);
  return failures.empty() ? SuiteResult::fail : std::ranges::min(failures);
}

}  // namespace

SuiteResult suite_result(const CaseResult& one) { return result_of_status(one.status, one.driver_failure); }

// Nothing that follows wrong data takes its place.
SuiteResult suite_result(const CheckResult& check) {
  return check.tally.words > 0 ? SuiteResult::fail : result_of_status(check.status, check.driver_failure);
}

SuiteResult suite_result(const DeviceReport& device) {
  return result_of_verdict(device.verdict, {}, {&device, 1});
}

SuiteResult suite_result(const Report& report) {
  return result_of_verdict(report.verdict, report.findings, report.devices);
}

const char* suite_word(SuiteResult result) {
  constexpr std::array words{"skip", "pass", "warn", "fail", "timeout", "crash"};
  return words.at(static_cast<std::size_t>(result));
}

}  // namespace gpuvet::output
