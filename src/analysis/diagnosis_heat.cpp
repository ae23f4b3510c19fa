// Errors that come only when the card is hot. Most of a long run is hot, so hot errors alone show nothing:
// the same kind of work must have been right when the card was cool.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/diagnosis_rules.hpp"
#include "base/text.hpp"

namespace gpuvet::diagnosis {
namespace {

constexpr double least_hot_celsius = 60;
constexpr double cool_margin_celsius = 10;

using Temperatures = std::ranges::minmax_result<double>;

// Over a stretch of time, the readings on either side included. Nothing unless they are near both its ends.
std::optional<Temperatures> temperatures_over(const Health& health, Seconds from, Seconds to) {
  const std::vector<Sample>& samples = health.samples;
  if (samples.size() < 2) return std::nullopt;
  const Seconds reach =
      std::max(Seconds(2), 2 * (samples.back().time - samples.front().time) / samples.size());
  std::vector<Sample> known;
  for (const Sample& sample : samples) {
    if (!sample.celsius || sample.time < from - reach) continue;
    if (sample.time > to + reach) break;
    if (sample.time <= from) known.clear();
    known.push_back(sample);
    if (sample.time >= to) break;
  }
  if (known.empty() || known.front().time > from + reach || known.back().time < to - reach)
    return std::nullopt;
  return std::ranges::minmax(transformed(known, [](const Sample& sample) { return *sample.celsius; }));
}

struct CoolWork {
  Seconds time{0};
  double highest_celsius = 0;
};

// A whole first pass without a fault.
CoolWork cool_pass(const Health& health, const CheckResult& check, double cool) {
  const bool clean = check.status == Status::pass || check.first_bad_pass > 0;
  if (!clean || check.passes == 0 || !check.first_start) return {};
  const Seconds time = check.seconds / check.passes;
  const std::optional<Temperatures> range =
      temperatures_over(health, *check.first_start, *check.first_start + time);
  return range && range->max <= cool ? CoolWork{time, range->max} : CoolWork{};
}

// The start of a burn. It may first build, allocate or idle, so a moment counts as work only once the card is
// warming, or when all that must be over.
CoolWork cool_start(const Health& health, const CheckResult& check, double cool) {
  if (!check.traits.heats || check.traits.varies_load || !check.first_start || check.first_bad_pass > 0)
    return {};
  constexpr double warming_celsius = 3;
  constexpr Seconds longest_preparation{60};
  const auto idle = check.parameters.find("idle");
  const Seconds* idle_time = idle != check.parameters.end() ? std::get_if<Seconds>(&idle->second) : nullptr;
  const Seconds start = *check.first_start + (idle_time != nullptr ? *idle_time : Seconds(0));
  CoolWork work;
  double lowest = cool;
  std::optional<Seconds> previous;
  for (const Sample& sample : health.samples) {
    if (sample.time < start || sample.time >= check.first_error || !sample.celsius) continue;
    lowest = std::min(lowest, *sample.celsius);
    const bool working =
        *sample.celsius >= lowest + warming_celsius || sample.time > start + longest_preparation;
    const bool counts = working && *sample.celsius <= cool;
    if (counts && previous) {
      work = {work.time + sample.time - *previous, std::max(work.highest_celsius, *sample.celsius)};
    }
    previous = counts ? std::optional(sample.time) : std::nullopt;
  }
  return work.time >= Seconds(2) ? work : CoolWork{};
}

// Whether `other` would have met the fault that `failed` did.
bool stands_in_for(const CheckResult& other, const CheckResult& failed) {
  return &other == &failed ||
         (other.status == Status::pass && other.traits.varied_data && failed.traits.simple_faults);
}

// The burns that ran before the first error or, without one, whatever did.
Checks heaters_of(const DeviceReport& device, const CheckResult& failed) {
  Checks all;
  Checks burns;
  for (const CheckResult& check : device.checks) {
    if (!check.first_start || check.first_start > failed.first_error) continue;
    all.push_back(&check);
    if (check.traits.heats) burns.push_back(&check);
  }
  return burns.empty() ? all : burns;
}

// Nothing unless the coolest error was at a known, high temperature.
std::optional<double> coolest_error(const Evidence& evidence) {
  std::optional<double> coolest;
  for (const CheckResult* check : evidence.wrong) {
    if (!check->first_error || !check->last_error) return std::nullopt;
    const std::optional<Temperatures> range =
        temperatures_over(evidence.device.health, *check->first_error, *check->last_error);
    if (!range || range->min < least_hot_celsius) return std::nullopt;
    coolest = std::min(coolest.value_or(range->min), range->min);
  }
  return coolest;
}

// The cool work that would have shown the errors of `failed`, and did not.
std::optional<std::string> describe_cool_work(const DeviceReport& device, const CheckResult& failed,
                                              double cool) {
  CoolWork work = cool_start(device.health, failed, cool);
  Checks controls;
  if (work.time > Seconds(0)) controls.push_back(&failed);
  for (const CheckResult& check : device.checks) {
    const CoolWork pass = stands_in_for(check, failed) ? cool_pass(device.health, check, cool) : CoolWork{};
    if (pass.time == Seconds(0)) continue;
    work = {work.time + pass.time, std::max(work.highest_celsius, pass.highest_celsius)};
    controls.push_back(&check);
  }
  if (controls.empty() || failed.tally.words < 2) return std::nullopt;
  // Errors so rare that the cool work would have had few anyway may have missed it by chance.
  constexpr double fewest_missing_errors = 3;
  const Seconds exposure = std::min(*failed.last_error - *failed.first_error, failed.seconds);
  if (work.time * static_cast<double>(failed.tally.words - 1) < exposure * fewest_missing_errors)
    return std::nullopt;
  return fmt::format("{} of {} had none at up to {:.0f} C", format_time(work.time), name_checks(controls),
                     work.highest_celsius);
}

}  // namespace

std::optional<Explanation> explain_heat(const Evidence& evidence, const Explanation& what) {
  const std::optional<double> hot = coolest_error(evidence);
  if (!hot || !recurred(evidence.wrong)) return std::nullopt;
  const CheckResult& lead = *what.checks.front();
  const double cool = *hot - cool_margin_celsius;
  std::optional<std::string> contrast = describe_cool_work(evidence.device, lead, cool);
  // The burn that failed first speaks for the checks after it, unless their fault is one that it seldom
  // meets.
  if (!contrast && !is_among(what.finding.code, {cause::stuck_cell, cause::aliasing, cause::bad_block,
                                                 cause::bad_stride, cause::retention, cause::host_link})) {
    contrast = describe_cool_work(evidence.device, *evidence.wrong.front(), cool);
  }
  if (!contrast) return std::nullopt;

  Explanation explanation = what;
  for (const CheckResult* heater : heaters_of(evidence.device, lead)) explanation.company.push_back(heater);
  explanation.gist = fmt::format("every error came at {:.0f} C or more", *hot);
  explanation.finding = make_finding(
      cause::hot_errors, fmt::format("errors came only at {:.0f} C or more, while {}. When hot: {}", *hot,
                                     *contrast, what.finding.message));
  return explanation;
}

}  // namespace gpuvet::diagnosis
