// The report for people. It ends with the verdict and its first cause, since the start may have scrolled
// away.
#include "base/text.hpp"

#include <fmt/format.h>

#include "analysis/health_findings.hpp"
#include "model/names.hpp"
#include "output/formats.hpp"
#include "output/tables/tables.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

std::string coloured_verdict(Verdict verdict, const Style& style) {
  const int colour = std::array{32, 33, 31}.at(static_cast<std::size_t>(verdict));
  return style.colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", colour, verdict_word(verdict))
                      : std::string(verdict_word(verdict));
}

// Checks that share a row: one alone, or those of a family that ended alike.
struct Group {
  std::vector<const CheckResult*> checks;

  [[nodiscard]] bool takes(const CheckResult& check) const {
    const CheckResult& first = *checks.front();
    return check.tally.words == 0 && family_of(check.name) == family_of(first.name) &&
           check.status == first.status && check.reason == first.reason;
  }

  [[nodiscard]] Row row() const {
    const CheckResult& first = *checks.front();
    const bool alone = checks.size() == 1;
    std::string label = "up to";
    Seconds time{0};
    Metrics best;
    for (const CheckResult* check : checks) {
      time += check->seconds;
      // The family's fastest transfer is a copy inside the device, which says nothing of the link.
      if (!alone && check->traits.subject == Subject::link && !check->traits.rates_link) continue;
      if (check->traits.rates_link) label = short_name(*check);
      best.bytes_per_second = std::max(best.bytes_per_second, check->metrics.bytes_per_second);
      best.flops_per_second = std::max(best.flops_per_second, check->metrics.flops_per_second);
    }
    const std::string rate = describe_rate(best);
    return {alone ? first.name : fmt::format("{}.* ({} checks)", family_of(first.name), checks.size()),
            name_of(first.status), first.status == Status::skip ? "" : format_time(time),
            alone || rate.empty() ? rate : label + " " + rate, first.reason.value_or("")};
  }
};

std::string check_table(const DeviceReport& device, bool grouped) {
  std::vector<Group> groups;
  for (const CheckResult& check : device.checks) {
    const auto group = std::ranges::find_if(groups, [&](const Group& one) {
      return (grouped || check.status != Status::pass) && one.takes(check);
    });
    (group != groups.end() ? *group : groups.emplace_back()).checks.push_back(&check);
  }
  return format_table(transformed(groups, &Group::row), "llrrl", "  ");
}

std::string describe_findings(const std::vector<Finding>& findings, const Finding* but,
                              std::string_view indent) {
  std::string text;
  for (const Finding& finding : findings) {
    if (&finding == but) continue;
    const char* label = finding.is_ignored()                    ? "Ignored"
                        : finding.severity == Severity::warning ? "Warning"
                                                                : "Finding";
    text += wrap(fmt::format("{} [{}]: {}{}", label, finding.code, finding.message, describe_advice(finding)),
                 indent, 2);
  }
  return text;
}

// A note that several checks share is given once.
std::string describe_notes(const DeviceReport& device, bool verbose) {
  std::string text;
  for (const std::string& note : device.notes) text += wrap("Note: " + note, "  ", 2);
  const auto add = [&](Notes kind) {
    for (const auto& [note, checks] : notes_of_checks(device, kind))
      text += wrap(fmt::format("Note: {}: {}", join(checks, ", "), note), "  ", 2);
  };
  add(Notes::main);
  if (verbose) add(Notes::details);
  const bool has_offsets = std::ranges::any_of(device.checks, [](const CheckResult& check) {
    return check.traits.subject == Subject::memory && check.tally.words > 0;
  });
  return has_offsets ? text + wrap(fmt::format("Note: {}", offsets_caveat), "  ", 2) : text;
}

// Nothing where there is nothing to say.
std::string labelled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : wrap(fmt::format("{}: {}", label, text), "  ", 2);
}

std::string describe_evidence(const DeviceReport& device, const Plan& plan) {
  const Health& health = device.health;
  if (device.info.kind == DeviceKind::cpu || plan.is_torch) return "";
  const std::string sharing = health.shared == true ? "another program is computing on the card" : "";
  return labelled("Sensors", describe_health(health)) +
         labelled("Not read", health.properties.source ? join(unread_evidence(health), ", ") : "") +
         (plan.records_only || plan.is_watch ? labelled("In use", sharing)
                                             : labelled("Speed", describe_speed(device)));
}

std::string tables_text(const std::vector<Table>& tables) {
  return sum_of(tables, [](const Table& table) { return table_text(table, "  "); });
}

std::string describe_device(const DeviceReport& device, const Report& report, const Style& style) {
  const DeviceInfo& info = device.info;
  std::string text =
      fmt::format("Device {}: {} ({}driver {}): {}{}\n", info.index, printable(info.name),
                  info.pci ? printable(*info.pci) + ", " : "", printable(info.driver),
                  coloured_verdict(device.verdict, style), report.plan.injection ? " (rehearsal)" : "");
  text += labelled("Injected", device.injected.value_or(""));
  if (device.memory.tested_bytes > 0) {
    const bool planned = std::ranges::any_of(
        device.checks, [](const CheckResult& check) { return check.traits.subject == Subject::memory; });
    const char* caveat = memory_was_swept(device) ? ""
                         : planned                ? "no memory check finished; the run took "
                                                  : "not pattern-tested; the run used ";
    text += labelled("Memory",
                     fmt::format("{}{}; {}", caveat, describe_coverage(device.memory), device.memory.basis));
  }
  text += describe_evidence(device, report.plan);
  if (!style.verbose) text += labelled("Coverage", describe_shortened(device));
  constexpr std::size_t most_rows = 24;
  const bool grouped = !style.verbose && device.checks.size() * report.devices.size() > most_rows;
  text += check_table(device, grouped);
  if (!grouped && memory_rates_differ(device)) text += labelled("Note", std::string(rates_caveat));
  text += tables_text(rate_tables(device, style.verbose ? Rated::more : Rated::asked_for));
  if (style.verbose || is_being_tuned(device, report.plan)) text += tables_text(tuning_tables(device.tuning));
  text += describe_notes(device, style.verbose);
  const auto logged =
      std::ranges::find_if(device.checks, [](const CheckResult& check) { return check.log.has_value(); });
  if (logged != device.checks.end()) {
    std::vector<std::string> lines = split(*logged->log, '\n');
    lines.resize(std::min<std::size_t>(lines.size(), 10));
    for (const std::string& line : lines) text += fmt::format("  | {}\n", printable(line));
  }
  return text + describe_findings(device.findings, decisive_finding(report).finding, "  ");
}

std::string describe_plan(const Plan& plan) {
  if (plan.is_torch) return "PyTorch";
  if (plan.is_watch) return "watch";
  if (plan.records_only) return "status";
  return is_timed_burn(plan) ? "burn" : fmt::format("{} level", name_of(plan.level));
}

}  // namespace

std::string render_text(const Report& report, const Style& style) {
  std::string text = fmt::format(
      "gpuvet {} on {}: {}, {}{}\n", printable(report.version), printable(report.host.name),
      describe_plan(report.plan),
      report.plan.records_only || report.plan.is_torch ? "" : fmt::format("seed {}, ", report.plan.seed),
      format_time(report.seconds));
  for (const std::string& note : report.notes) text += wrap("Note: " + note, "", 2);
  for (const DeviceReport& device : report.devices) text += "\n" + describe_device(device, report, style);
  if (!report.links.empty()) text += "\n" + wrap("Links between the cards: " + describe_paths(report), "", 2);
  text += tables_text(link_matrices(report, style.verbose));
  const Finding* decisive = decisive_finding(report).finding;
  text += "\n" + describe_findings(report.findings, decisive, "");
  const VerdictText verdict = verdict_text(report);
  text += fmt::format("{}: {}\n", coloured_verdict(report.verdict, style), printable(verdict.headline));
  if (decisive != nullptr)
    text += wrap("Next: " + decisive->next_step + describe_action(decisive->action), "", 2);
  if (!verdict.details.empty()) text += fmt::format("Details: {}\n", printable(verdict.details));
  text = fit_to_width(text, style.columns);
  if (decisive == nullptr || !decisive->command) return text;
  // A shell takes the broken lines as one.
  return text +
         fit_to_width(fmt::format("Reproduce: {}\n", printable(*decisive->command)), style.columns, " \\");
}

}  // namespace gpuvet::output
