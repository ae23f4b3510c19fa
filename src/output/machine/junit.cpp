// JUnit XML. Each suite ends with its verdict as a case, since much that fails a card belongs to no check.
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/names.hpp"
#include "output/formats.hpp"
#include "output/machine/suite_result.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

std::string xml_attribute(std::string_view name, std::string_view value) {
  return fmt::format(" {}=\"{}\"", name, escape_markup(printable(value)));
}

struct JunitCase {
  std::string name;
  Status status = Status::pass;
  SuiteResult result = SuiteResult::pass;
  std::string message;
  std::string output;
  Seconds seconds{0};

  // In JUnit an error is a test that broke off, and a failure one that found something.
  [[nodiscard]] bool is_error() const {
    return status == Status::error && (result == SuiteResult::warn || result == SuiteResult::crash);
  }
  [[nodiscard]] bool is_failure() const { return status >= Status::error && !is_error(); }
};

using JunitCases = std::vector<JunitCase>;
using Properties = std::vector<std::pair<std::string, std::string>>;

std::string total_attributes(const JunitCases& cases, Seconds time) {
  return fmt::format(R"( tests="{}" failures="{}" errors="{}" time="{:.3f}")", cases.size(),
                     std::ranges::count_if(cases, &JunitCase::is_failure),
                     std::ranges::count_if(cases, &JunitCase::is_error), time.count());
}

// Of a device or of the run.
JunitCase verdict_case(const auto& judged) {
  const Verdict verdict = judged.verdict;
  const std::vector<Finding>& findings = judged.findings;
  std::vector<std::string> notes = judged.notes;
  for (const Finding& finding : findings) notes.push_back(describe_finding(finding));
  return {.name = "verdict",
          .status = verdict == Verdict::pass   ? Status::pass
                    : verdict == Verdict::fail ? Status::fail
                                               : Status::error,
          .result = suite_result(judged),
          .message = findings.empty() ? "" : describe_finding(findings.front()),
          .output = join(notes, "\n")};
}

Properties device_properties(const DeviceReport& device) {
  Properties properties{{"driver", device.info.driver}, {"memory_tested", describe_swept(device)}};
  if (device.info.uuid) properties.emplace_back("uuid", *device.info.uuid);
  if (device.action) properties.emplace_back("action", name_of(*device.action));
  if (device.info.pci) properties.emplace_back("pci", *device.info.pci);
  return properties;
}

JunitCases device_cases(const DeviceReport& device, const Report& report) {
  JunitCases cases;
  for (const CheckResult& check : device.checks) {
    std::vector<std::string> lines = check.notes;
    for (const auto& [name, value] : check.metrics.by_name())
      lines.push_back(fmt::format("{} = {}", name, value));
    if (check.log) lines.push_back(*check.log);
    cases.push_back({check.name, check.status, suite_result(check), check.reason.value_or(""),
                     join(lines, "\n"), check.seconds});
    for (const CaseResult& one : check.cases)
      cases.push_back({check.name + "/" + one.name, one.status, suite_result(one), one.reason.value_or("")});
  }
  cases.push_back(verdict_case(device));
  // Many viewers show neither a suite's name nor its properties, so each failure says it too.
  for (JunitCase& one : cases) {
    if (one.status >= Status::error) one.message.insert(0, rehearsal_mark(report));
  }
  return cases;
}

std::string case_xml(const JunitCase& one, const std::string& class_name) {
  std::string inside;
  const std::string message = xml_attribute("message", one.message);
  if (one.status == Status::skip) inside = fmt::format("<skipped{}/>", message);
  if (one.status >= Status::error) {
    const char* type = one.result == SuiteResult::warn ? "error" : suite_word(one.result);
    inside = fmt::format("<{0}{1}{2}>{3}</{0}>", one.is_error() ? "error" : "failure",
                         xml_attribute("type", type), message, escape_markup(printable(one.message)));
  }
  if (!one.output.empty()) inside += fmt::format("<system-out>{}</system-out>", escape_markup(one.output));
  return fmt::format("    <testcase{}{} time=\"{:.3f}\">{}</testcase>\n",
                     xml_attribute("classname", class_name), xml_attribute("name", one.name),
                     one.seconds.count(), inside);
}

std::string suite_xml(const Report& report, const std::string& name, const std::string& class_name,
                      Properties properties, const JunitCases& cases) {
  if (report.plan.injection) properties.emplace_back("injection", name_of(*report.plan.injection));
  std::string xml = fmt::format(
      "  <testsuite{}{}{}{} skipped=\"{}\">\n    <properties>\n",
      xml_attribute("name", rehearsal_mark(report) + name), xml_attribute("hostname", report.host.name),
      xml_attribute("timestamp", report.started.substr(0, sizeof "2025-01-01T00:00:00" - 1)),
      total_attributes(cases, sum_of(cases, &JunitCase::seconds)),
      std::ranges::count(cases, Status::skip, &JunitCase::status));
  for (const auto& [key, value] : properties)
    xml += fmt::format("      <property{}{}/>\n", xml_attribute("name", key), xml_attribute("value", value));
  xml += "    </properties>\n";
  for (const JunitCase& one : cases) xml += case_xml(one, class_name);
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string render_junit(const Report& report, const Style& /*style*/) {
  JunitCases all{verdict_case(report)};
  all.front().message = describe_verdict(report);
  const Properties of_run{{"version", report.version},
                          {"command", shell_line(report.command)},
                          {"seed", std::to_string(report.plan.seed)}};
  std::string body = suite_xml(report, "run", "gpuvet.run", of_run, all);
  for (const DeviceReport& device : report.devices) {
    const JunitCases cases = device_cases(device, report);
    body += suite_xml(report, fmt::format("device {}: {}", device.info.index, device.info.name),
                      fmt::format("gpuvet.device{}", device.info.index), device_properties(device), cases);
    all.insert(all.end(), cases.begin(), cases.end());
  }
  // The time is the run's, since the devices ran side by side.
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpuvet\"{}>\n{}</testsuites>\n",
      total_attributes(all, report.seconds), body);
}

}  // namespace gpuvet::output
