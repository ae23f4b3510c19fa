// JUnit XML. Each suite ends with its verdict as a case, since much that fails a card belongs to no check.
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/names.hpp"
#include "output/formats.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

std::string xml_attribute(std::string_view name, std::string_view value) {
  return fmt::format(" {}=\"{}\"", name, escape_markup(plain_line(value)));
}

struct JunitCase {
  std::string name;
  Status status = Status::pass;
  std::string message;
  std::string output;
  Seconds seconds{0};
};

struct JunitSuite {
  std::string name;
  std::string class_name;
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<JunitCase> cases;
};

struct JunitTotals {
  std::map<Status, std::size_t> by_status;
  std::size_t tests = 0;
  Seconds seconds{0};

  void add(const JunitSuite& suite) {
    tests += suite.cases.size();
    for (const JunitCase& one : suite.cases) {
      ++by_status[one.status];
      seconds += one.seconds;
    }
  }

  std::string attributes() {
    return fmt::format(R"( tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests,
                       by_status[Status::fail] + by_status[Status::hung], by_status[Status::error],
                       seconds.count());
  }
};

JunitCase verdict_case(Verdict verdict, const std::vector<Finding>& findings,
                       std::vector<std::string> notes) {
  for (const Finding& finding : findings) notes.push_back(describe_finding(finding));
  return {.name = "verdict",
          .status = verdict == Verdict::pass   ? Status::pass
                    : verdict == Verdict::fail ? Status::fail
                                               : Status::error,
          .message = findings.empty() ? "" : describe_finding(findings.front()),
          .output = join(notes, "\n")};
}

JunitSuite device_suite(const DeviceReport& device) {
  const DeviceInfo& info = device.info;
  JunitSuite suite{.name = fmt::format("device {}: {}", info.index, info.name),
                   .class_name = fmt::format("gpuvet.device{}", info.index),
                   .properties = {{"driver", info.driver}, {"memory_tested", describe_swept(device)}}};
  if (info.uuid) suite.properties.emplace_back("uuid", *info.uuid);
  if (device.action) suite.properties.emplace_back("action", name_of(*device.action));
  if (info.pci) suite.properties.emplace_back("pci", *info.pci);
  for (const CheckResult& check : device.checks) {
    std::vector<std::string> lines = check.notes;
    for (const auto& [name, value] : check.metrics.by_name())
      lines.push_back(fmt::format("{} = {}", name, value));
    if (check.log) lines.push_back(*check.log);
    suite.cases.push_back(
        {check.name, check.status, check.reason.value_or(""), join(lines, "\n"), check.seconds});
    for (const CaseResult& one : check.cases) {
      suite.cases.push_back({check.name + "/" + one.name, one.status, one.reason.value_or("")});
    }
  }
  suite.cases.push_back(verdict_case(device.verdict, device.findings, device.notes));
  return suite;
}

JunitSuite run_suite(const Report& report) {
  JunitCase verdict = verdict_case(report.verdict, report.findings, report.notes);
  verdict.message = describe_verdict(report);
  return {.name = "run",
          .class_name = "gpuvet.run",
          .properties = {{"version", report.version},
                         {"command", shell_line(report.command)},
                         {"seed", std::to_string(report.plan.seed)}},
          .cases = {verdict}};
}

std::string case_xml(const JunitCase& one, const std::string& class_name) {
  std::string inside;
  const std::string message = xml_attribute("message", one.message);
  if (one.status == Status::skip) inside = fmt::format("<skipped{}/>", message);
  if (one.status >= Status::error) {
    inside = fmt::format("<{0}{1}{2}>{3}</{0}>", one.status == Status::error ? "error" : "failure",
                         xml_attribute("type", name_of(one.status)), message,
                         escape_markup(plain_line(one.message)));
  }
  if (!one.output.empty()) {
    std::vector<std::string> lines = split(one.output, '\n');
    for (std::string& line : lines) line = escape_markup(plain_line(line));
    inside += fmt::format("<system-out>{}</system-out>", join(lines, "\n"));
  }
  return fmt::format("    <testcase{}{} time=\"{:.3f}\">{}</testcase>\n",
                     xml_attribute("classname", class_name), xml_attribute("name", one.name),
                     one.seconds.count(), inside);
}

std::string suite_xml(const JunitSuite& suite, const Report& report) {
  JunitTotals totals;
  totals.add(suite);
  std::string xml =
      fmt::format("  <testsuite{}{}{}{} skipped=\"{}\">\n    <properties>\n",
                  xml_attribute("name", suite.name), xml_attribute("hostname", report.host.name),
                  xml_attribute("timestamp", report.started.substr(0, sizeof "2025-01-01T00:00:00" - 1)),
                  totals.attributes(), std::size_t{totals.by_status[Status::skip]});
  for (const auto& [name, value] : suite.properties) {
    xml += fmt::format("      <property{}{}/>\n", xml_attribute("name", name), xml_attribute("value", value));
  }
  xml += "    </properties>\n";
  for (const JunitCase& one : suite.cases) xml += case_xml(one, suite.class_name);
  return xml + "  </testsuite>\n";
}

// Many viewers show neither a suite's name nor its properties, so each failure says it too.
void mark_failures(JunitSuite& suite, const Report& report) {
  for (JunitCase& one : suite.cases) {
    if (one.status >= Status::error) one.message.insert(0, rehearsal_mark(report));
  }
}

}  // namespace

std::string render_junit(const Report& report, const Style& /*style*/) {
  std::vector<JunitSuite> suites{run_suite(report)};
  for (const DeviceReport& device : report.devices)
    mark_failures(suites.emplace_back(device_suite(device)), report);
  JunitTotals totals;
  std::string body;
  for (JunitSuite& suite : suites) {
    suite.name.insert(0, rehearsal_mark(report));
    if (report.plan.injection) suite.properties.emplace_back("injection", name_of(*report.plan.injection));
    totals.add(suite);
    body += suite_xml(suite, report);
  }
  totals.seconds = report.seconds;  // the devices ran side by side
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpuvet\"{}>\n{}</testsuites>\n",
      totals.attributes(), body);
}

}  // namespace gpuvet::output
