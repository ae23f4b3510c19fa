#include "output/wording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/speed.hpp"
#include "base/text.hpp"
#include "model/names.hpp"
#include "output/plain.hpp"

namespace gpuvet::output {
namespace {

std::string describe_ecc(const Health& health, const Counter& corrected, const Counter& uncorrectable) {
  const std::uint64_t rise = corrected.rise + uncorrectable.rise;
  std::string text = rise == 0 && health.counts_current == false ? "new ECC errors unknown"
                                                                 : format_count(rise, "new ECC error");
  if (corrected.first == 0 && uncorrectable.first == 0) return text;
  return fmt::format("{} (earlier: {} corrected, {} uncorrectable)", text, corrected.first,
                     uncorrectable.first);
}

}  // namespace

std::string_view verdict_word(Verdict verdict) {
  return word_list("PASS", "INCONCLUSIVE", "FAIL").at(static_cast<std::size_t>(verdict));
}

std::vector<Decisive> all_findings(const Report& report) {
  std::vector<Decisive> all = transformed(report.findings, [](const Finding& one) { return Decisive{&one}; });
  for (const DeviceReport& device : report.devices) {
    for (const Finding& finding : device.findings) all.push_back({&finding, &device});
  }
  std::ranges::stable_sort(all, std::greater(), [](const Decisive& one) { return weight_of(*one.finding); });
  return all;
}

Grouped<std::string> notes_of_checks(const DeviceReport& device, Notes kind) {
  Grouped<std::string> notes;
  for (const CheckResult& check : device.checks) {
    for (const std::string& note : check.notes) {
      const bool is_detail =
          note == check.shortened || (check.status == Status::pass && contains(check.metrics.details, note));
      if (is_detail == (kind == Notes::details)) group_for(notes, note).push_back(check.name);
    }
  }
  return notes;
}

std::string describe_shortened(const DeviceReport& device) {
  const auto count = std::ranges::count_if(
      device.checks, [](const CheckResult& check) { return check.shortened.has_value(); });
  return count == 0
             ? ""
             : fmt::format("{} ran fewer rounds, to keep to the level's time.", format_count(count, "check"));
}

std::string describe_coverage(const Coverage& coverage) {
  const double share = static_cast<double>(coverage.tested_bytes) /
                       static_cast<double>(std::max<std::uint64_t>(coverage.total_bytes, 1));
  // Rounded down, so that only all of it is 100%.
  return fmt::format("{} of {} ({:.1f}%)", format_size(coverage.tested_bytes),
                     format_size(coverage.total_bytes), std::floor(share * 1000) / 10);
}

bool memory_was_swept(const DeviceReport& device) {
  return device.memory.tested_bytes > 0 && std::ranges::any_of(device.checks, [](const CheckResult& check) {
           return check.traits.subject == Subject::memory && check.passes > 0 &&
                  (check.status == Status::pass || check.tally.words > 0);
         });
}

std::uint64_t swept_bytes(const DeviceReport& device) {
  return memory_was_swept(device) ? device.memory.tested_bytes : 0;
}

std::string describe_swept(const DeviceReport& device) {
  return memory_was_swept(device) ? describe_coverage(device.memory) : "no memory check finished";
}

std::string describe_rate(const Metrics& metrics) {
  return describe_rate(Rates{metrics.bytes_per_second, metrics.flops_per_second});
}

std::string describe_rate(const Rates& rates) {
  if (rates.flops_per_second) return format_rate(*rates.flops_per_second, "FLOP");
  if (rates.bytes_per_second) return format_rate(*rates.bytes_per_second, "B");
  return "";
}

std::string describe_health(const Health& health) {
  std::vector<std::string> parts;
  const auto add = [&](const char* name, const std::optional<Range>& range, const char* unit) {
    if (range) parts.push_back(name + describe_range(*range, unit));
  };
  add("", health.celsius, " C");
  add("junction ", health.junction_celsius, " C");
  add("memory ", health.memory_celsius, " C");
  add("fan ", health.fan_percent, "%");
  add("fan ", health.fan_rpm, " rpm");
  if (health.watts) {
    parts.push_back(fmt::format("up to {:.0f}{} W", health.watts->highest,
                                health.limit_watts ? fmt::format(" of {:.0f}", *health.limit_watts) : ""));
  }
  add("", health.core_mhz, " MHz");
  if (const std::optional<std::string> link = describe_link(health)) parts.push_back(*link);
  if (health.ecc_corrected && health.ecc_uncorrectable) {
    parts.push_back(describe_ecc(health, *health.ecc_corrected, *health.ecc_uncorrectable));
  }
  return parts.empty() ? "none could be read" : join(parts, ", ");
}

std::optional<std::string> describe_link(const Health& health) {
  const auto width = health.loaded_link.width ? health.loaded_link.width : health.link_width;
  const auto generation =
      health.loaded_link.generation ? health.loaded_link.generation : health.link_generation;
  if (!width) return std::nullopt;
  return fmt::format("PCIe {}x{}", generation ? fmt::format("{}.0 ", *generation) : "", *width);
}

std::string describe_speed(const DeviceReport& device) {
  if (device.health.shared == true) return "not judged, since the card was shared with another program";
  return join(transformed(device.shares,
                          [](const RateShare& share) {
                            return fmt::format("{} {} ({:.0f}% of its limit)", share.what,
                                               format_rate(share.rate, unit_of(share)),
                                               100 * share.rate / std::max(share.limit, 1.0));
                          }),
              ", ");
}

std::string describe_action(std::optional<Action> action) {
  return action > Action::none ? fmt::format(" Action: {}.", name_of(*action)) : "";
}

std::string_view severity_word(const Finding& finding) {
  return finding.is_ignored() ? "ignored" : name_of(finding.severity);
}

std::string describe_advice(const Finding& finding) {
  return finding.is_ignored() ? "" : " " + finding.next_step + describe_action(finding.action);
}

std::string mention_ignored(const Report& report) {
  std::vector<std::string> codes;
  for (const Decisive& one : all_findings(report)) {
    if (one.finding->is_ignored()) add_once(codes, one.finding->code);
  }
  return codes.empty() ? "" : ", ignoring " + name_few(codes, 8);
}

bool tested_nothing(const Report& report) {
  return std::ranges::all_of(report.devices,
                             [&](const DeviceReport& device) { return was_only_read(device, report.plan); });
}

std::string describe_finding(const Finding& finding) {
  return fmt::format("[{}] {}{}{}", finding.code, finding.message, describe_advice(finding),
                     finding.command ? " Reproduce: " + *finding.command : "");
}

std::string describe_rehearsal(Injection injection) {
  return fmt::format("This run is a rehearsal, with --inject {}. It does not judge the hardware.",
                     name_of(injection));
}

std::string family_of(const std::string& check) { return check.substr(0, check.find('.')); }

std::string short_name(const CheckResult& check) { return check.name.substr(check.name.find('.') + 1); }

}  // namespace gpuvet::output
