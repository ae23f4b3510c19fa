// The verdict in words: the one sentence of a failure, and what a pass does and does not show.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "base/text.hpp"
#include "model/names.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

// ", with 2 warnings (slow, ecc-corrected), ignoring damaged"
std::string mention_warnings(const Report& report) {
  const std::vector<Decisive> warnings =
      filtered(all_findings(report), [](const Decisive& one) { return !one.finding->is_ignored(); });
  if (warnings.empty()) return mention_ignored(report);
  std::vector<std::string> codes;
  for (const Decisive& warning : warnings) {
    if (codes.size() < 8) add_once(codes, warning.finding->code);
  }
  return fmt::format(", with {} ({}){}", format_count(warnings.size(), "warning"), join(codes, ", "),
                     mention_ignored(report));
}

bool has_passed(const DeviceReport& device, Subject subject) {
  return std::ranges::any_of(device.checks, [&](const CheckResult& check) {
    return check.traits.subject == subject && check.status == Status::pass;
  });
}

std::vector<std::string> skipped_cases(const Plan& plan) {
  std::vector<std::string> globs;
  for (const Step& step : plan.steps) {
    for (const std::string& glob : step.skipped_cases) add_once(globs, glob);
  }
  return globs;
}

// What any of the devices was spared.
std::vector<std::string> untested_parts(const Report& report) {
  std::vector<std::string> parts;
  for (const auto& [subject, name] : {std::pair{Subject::memory, "the memory"},
                                      {Subject::arithmetic, "the arithmetic"},
                                      {Subject::link, "the link to the host"}}) {
    for (const DeviceReport& device : report.devices) {
      if (!has_passed(device, subject) || (subject == Subject::link && !has_crossed_link(device)))
        add_once(parts, name);
    }
  }
  if (const std::vector<std::string> globs = skipped_cases(report.plan); !globs.empty())
    parts.push_back(fmt::format("the cases that --skip-case names ({})", name_few(globs, 4)));
  double least_share = 1;
  for (const DeviceReport& device : report.devices) {
    if (!memory_was_swept(device) || device.memory.total_bytes == 0) continue;
    least_share = std::min(least_share, static_cast<double>(device.memory.tested_bytes) /
                                            static_cast<double>(device.memory.total_bytes));
  }
  // The driver keeps a little of every card's memory.
  if (least_share < 0.95) {
    parts.insert(parts.begin(), fmt::format("{}{}% of the memory", report.devices.size() > 1 ? "up to " : "",
                                            static_cast<int>(100 * (1 - least_share))));
  }
  return parts;
}

std::string describe_left_open(const Report& report) {
  if (report.plan.is_torch || report.plan.is_watch) return "";
  const std::vector<std::string> parts = untested_parts(report);
  const std::string text =
      parts.empty() ? "" : fmt::format(" Not tested: {}.", name_few(parts, parts.size()));
  const auto became_hot = [](const DeviceReport& device) {
    return was_tested_hot(device) || contains(device.findings, cause::overheated.code, &Finding::code);
  };
  if (!std::ranges::all_of(report.devices, became_hot)) {
    return fmt::format("{} {} not tested hot; {} does that.", text,
                       report.devices.size() == 1 ? "It was" : "They were",
                       report.plan.level == Level::quick ? "--level standard" : "gpuvet burn 10m");
  }
  return text + (report.plan.level == Level::thorough ? " A rarer fault may still have been missed."
                                                      : " A rare fault may need --level thorough.");
}

std::string describe_pass(const Report& report) {
  const std::string subject = report.devices.size() == 1
                                  ? report.devices.front().info.name
                                  : fmt::format("all {} devices", report.devices.size());
  if (tested_nothing(report)) {
    return fmt::format("nothing was tested. The records and sensors of {} show no failure{}.", subject,
                       mention_warnings(report));
  }
  const bool partitioned = std::ranges::any_of(report.devices, [](const DeviceReport& device) {
    return device.health.properties.is_partition == true;
  });
  return fmt::format("{}{} passed {} in {}{}.{}{}", rehearsal_mark(report), subject,
                     describe_passed_work(report), format_time(report.seconds), mention_warnings(report),
                     describe_left_open(report),
                     partitioned ? " A partition's pass says nothing of the rest of its card." : "");
}

// Two cards are both named, since they may be the ends of one bad link.
std::string mention_others_like(const DeviceReport& device, const Report& report) {
  std::vector<std::uint32_t> others;
  for (const DeviceReport& other : report.devices) {
    if (&other != &device && other.verdict == device.verdict) others.push_back(other.info.index);
  }
  if (others.empty()) return "";
  return others.size() == 1 ? fmt::format(" and device {}", others.front())
                            : fmt::format(" and {} more", others.size());
}

}  // namespace

// Many short loads, far apart, do not warm a card.
bool was_tested_hot(const DeviceReport& device) {
  constexpr Seconds warming_time{30};
  Seconds heating{0};
  Seconds in_one_pass{0};
  for (const CheckResult& check : device.checks) {
    if (!check.traits.heats || check.status == Status::skip) continue;
    heating += check.seconds;
    in_one_pass += check.seconds / std::max<std::uint64_t>(check.passes, 1);
  }
  const bool is_most_of_run = 2 * heating >= sum_of(device.checks, &CheckResult::seconds);
  return (is_most_of_run ? heating : in_one_pass) >= warming_time;
}

bool has_crossed_link(const DeviceReport& device) {
  return std::ranges::any_of(device.checks, [](const CheckResult& check) {
    return check.traits.rates_link || check.metrics.to_device_bytes_per_second ||
           check.metrics.from_device_bytes_per_second;
  });
}

std::string describe_passed_work(const Report& report) {
  if (report.plan.is_torch || report.plan.is_watch) return "every check that ran";
  if (is_timed_burn(report.plan)) return "a burn";
  std::set<std::uint64_t> counts;
  for (const DeviceReport& device : report.devices)
    counts.insert(std::ranges::count(device.checks, Status::pass, &CheckResult::status));
  return fmt::format("{}{} at the {} level", counts.size() > 1 ? "at least " : "",
                     format_count(counts.empty() ? 0 : *counts.begin(), "check"), name_of(report.plan.level));
}

bool is_timed_burn(const Plan& plan) {
  return plan.steps.size() == 1 && plan.steps[0].traits.heats && plan.steps[0].settings.contains("time");
}

VerdictText verdict_text(const Report& report) {
  std::string opening = rehearsal_mark(report);
  const Decisive decisive = decisive_finding(report);
  if (decisive.finding == nullptr)
    return {report.verdict == Verdict::pass ? describe_pass(report) : opening + "the report gives no cause."};
  if (decisive.device != nullptr) {
    opening += fmt::format("device {} ({}){}: ", decisive.device->info.index, decisive.device->info.name,
                           mention_others_like(*decisive.device, report));
  }
  const std::string& message = decisive.finding->message;
  const std::size_t stop = message.find(". ");
  if (stop == std::string::npos) return {opening + message};
  return {opening + message.substr(0, stop + 1), message.substr(stop + 2)};
}

std::string describe_verdict(const Report& report) {
  const VerdictText text = verdict_text(report);
  return text.details.empty() ? text.headline : text.headline + " " + text.details;
}

}  // namespace gpuvet::output
