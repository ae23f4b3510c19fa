#include "output/machine/status_line.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

// The finding that decided the verdict, or the first warning of a pass.
Decisive leading_finding(const Report& report) {
  if (report.verdict != Verdict::pass) return decisive_finding(report);
  const std::vector<Decisive> warnings = all_findings(report);
  return warnings.empty() || warnings.front().finding->is_ignored() ? Decisive{} : warnings.front();
}

// Slurm's reason for a drained node must tell a technician which card to pull.
std::string name_device(ExitStyle style, const DeviceReport& device) {
  std::string number = fmt::format("device {}", device.info.index);
  if (style != ExitStyle::slurm) return number;
  const std::optional<std::string>& serial = device.health.properties.serial;
  return device.info.pci.value_or(number) + (serial ? ", serial " + *serial : "");
}

// With no semicolon, by which Slurm's scripts know a warning.
std::string describe_passing(const Report& report) {
  if (tested_nothing(report)) return " not tested, with no failure on record";
  const Plan& plan = report.plan;
  if (plan.is_torch || plan.is_watch) return " passed";
  return " passed " + describe_passed_work(report);
}

// What matters most comes first, since the end may be cut off.
std::string summarise(ExitStyle style, const Report& report) {
  const std::string mark = rehearsal_mark(report);
  const Decisive lead = leading_finding(report);
  const std::string passed =
      report.verdict == Verdict::pass
          ? format_count(report.devices.size(), "device") + describe_passing(report) + mention_ignored(report)
          : "";
  if (lead.finding == nullptr) return mark + (passed.empty() ? "the report gives no cause" : passed);
  const std::optional<Action> action = lead.device != nullptr ? lead.device->action : lead.finding->action;
  const std::string advice = action > Action::none ? fmt::format("action {}", name_of(*action)) : "";
  const bool is_slurm = style == ExitStyle::slurm;
  return fmt::format("{}{}{}{}{}: {}{}", mark, passed.empty() ? "" : passed + "; ", lead.finding->code,
                     lead.device != nullptr ? " on " + name_device(style, *lead.device) : "",
                     is_slurm && !advice.empty() ? ", " + advice : "",
                     is_slurm || advice.empty() ? "" : advice + "; ", lead.finding->message);
}

std::string fit_line(ExitStyle style, std::string_view state, std::string_view text) {
  // node-problem-detector keeps 80 bytes, and NRPE 2 a kilobyte, of which the figures need some.
  const std::size_t limit_bytes = style == ExitStyle::npd ? 79 : style == ExitStyle::slurm ? 238 : 900;
  std::string line =
      fmt::format("{}{}: {}", style == ExitStyle::nagios ? "GPUVET " : "", state, printable(text));
  std::ranges::replace(line, '|', '/');  // it would start Nagios's performance data
  if (style == ExitStyle::slurm) std::ranges::replace(line, '"', '\'');  // scontrol takes them for its own
  if (line.size() <= limit_bytes) return line;
  const std::size_t stop = line.rfind(". ", limit_bytes - 1);
  if (style == ExitStyle::slurm && stop != std::string::npos) return line.substr(0, stop + 1);
  std::size_t end = limit_bytes - 3;
  while ((line[end] & 0xc0) == 0x80) --end;
  return line.substr(0, end) + "...";
}

}  // namespace

int styled_exit_code(ExitStyle style, const Report& report) {
  const bool nagios = style == ExitStyle::nagios;
  if (report.verdict == Verdict::fail) return nagios ? 2 : 1;
  if (report.verdict != Verdict::pass) return unknown_exit_code(style);
  return nagios && leading_finding(report).finding != nullptr ? 1 : 0;
}

std::string status_line(ExitStyle style, const Report& report) {
  constexpr std::array nagios_states{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  constexpr std::array npd_states{"OK", "FAIL", "UNKNOWN"};
  const int code = styled_exit_code(style, report);
  const std::string summary = summarise(style, report);
  if (style == ExitStyle::npd) return fit_line(style, npd_states.at(code), summary) + "\n";
  if (style == ExitStyle::slurm) return fit_line(style, verdict_word(report.verdict), summary) + "\n";
  const std::uint64_t wrong_words = sum_of(report.devices, &DeviceReport::wrong_words);
  return fmt::format("{} | devices={} wrong_words={} time={:.3f}s\n",
                     fit_line(style, nagios_states.at(code), summary), report.devices.size(), wrong_words,
                     report.seconds.count());
}

std::string unknown_line(ExitStyle style, std::string_view cause) {
  return fit_line(style, "UNKNOWN", cause) + "\n";
}

}  // namespace gpuvet::output
