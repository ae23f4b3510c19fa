// The lines that piglit's runner reads. It takes a test's result from its worst subtest, so the verdicts
// are subtests too.
#include <fmt/format.h>

#include "base/text.hpp"
#include "model/names.hpp"
#include "output/formats.hpp"
#include "output/machine/suite_result.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"
#include "serialize/json_tree.hpp"

namespace gpuvet::output {
namespace {

std::string piglit_remark(std::string_view text) { return fmt::format("# {}\n", printable(text)); }

std::string piglit_subtest(const std::string& name, SuiteResult result,
                           const std::optional<std::string>& reason = {}) {
  std::string key = printable(name);
  std::ranges::replace(key, '@', '_');  // piglit's separator of groups
  return fmt::format("{}PIGLIT: {{\"subtest\": {{{}: \"{}\"}}}}\n",
                     reason ? piglit_remark(name + ": " + *reason) : "", json::compact(key),
                     suite_word(result));
}

std::string piglit_device(const DeviceReport& device) {
  const std::string prefix = fmt::format("device{}/", device.info.index);
  std::string text = piglit_remark(
      fmt::format("device {}: {}, driver {}", device.info.index, device.info.name, device.info.driver));
  for (const CheckResult& check : device.checks) {
    for (const CaseResult& one : check.cases) {
      text += piglit_subtest(prefix + check.name + "/" + one.name, suite_result(one), one.reason);
    }
    if (check.log) {
      for (const std::string& line : split(*check.log, '\n')) text += piglit_remark("| " + line);
    }
    text += piglit_subtest(prefix + check.name, suite_result(check), check.reason);
  }
  for (const Finding& finding : device.findings) text += piglit_remark(describe_finding(finding));
  if (device.action) text += piglit_remark(fmt::format("{}action: {}", prefix, name_of(*device.action)));
  return text + piglit_subtest(prefix + "verdict", suite_result(device));
}

}  // namespace

std::string render_piglit(const Report& report, const Style& /*style*/) {
  std::string text = piglit_remark(
      fmt::format("gpuvet {} on {}, seed {}", report.version, report.host.name, report.plan.seed));
  if (report.plan.injection)
    text += piglit_subtest("rehearsal", SuiteResult::warn, describe_rehearsal(*report.plan.injection));
  for (const std::string& note : report.notes) text += piglit_remark(note);
  for (const DeviceReport& device : report.devices) text += piglit_device(device);
  for (const Finding& finding : report.findings) text += piglit_remark(describe_finding(finding));
  text += piglit_subtest("verdict", suite_result(report), describe_verdict(report));
  return text + fmt::format("PIGLIT: {{\"result\": \"{}\"}}\n", suite_word(suite_result(report)));
}

}  // namespace gpuvet::output
