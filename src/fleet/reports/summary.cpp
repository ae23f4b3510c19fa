#include "fleet/reports/summary.hpp"

#include <fmt/format.h>

#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"

namespace gpuvet::fleet {
namespace {

// Anything shorter measures launches, clocks that are still rising, or the heat of the job before.
constexpr Seconds steady_sweeps{0.5};
constexpr Seconds steady_burn{5};
constexpr Seconds steady_heat{30};

constexpr std::size_t kept_findings = 4;

State state_of(Verdict verdict) {
  if (verdict == Verdict::pass) return State::pass;
  return verdict == Verdict::fail ? State::fail : State::inconclusive;
}

void take_findings(Entry& entry, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    const State least = finding.severity == Severity::fail      ? State::fail
                        : finding.severity == Severity::warning ? State::warning
                                                                : State::inconclusive;
    entry.state = std::max(entry.state, least);
    if (entry.remarks.size() < kept_findings)
      entry.remarks.push_back({finding.code, finding.message, finding.action});
  }
  entry.action = action_of(findings);
}

std::string model_of(const DeviceInfo& info) {
  return fmt::format("{} ({} GiB, {} units)", trim(info.name), (info.memory_bytes + gib / 2) / gib,
                     info.compute_units);
}

// A digest (FNV-1a) of `text`, and of what decides how fast and how long the steps run.
std::uint32_t digest_of(std::string text, const Plan& plan, bool only_steady) {
  text += fmt::format(" {} {} {} {}", plan.memory.bytes.value_or(0), plan.memory.percent_of_free.value_or(0),
                      plan.passes.value_or(1), plan.duration.value_or(Seconds(0)).count());
  for (const Step& step : plan.steps) {
    if (only_steady && !step.traits.steady_rate) continue;
    text += " " + step.check + ":" + join(step.cases, ",");
    for (const auto& [name, value] : step.settings) text += " " + name + "=" + format_value(value);
  }
  std::uint32_t digest = 0x811c9dc5;
  for (const char letter : text) digest = (digest ^ static_cast<unsigned char>(letter)) * 0x01000193;
  return digest;
}

// What all the cards of a run share.
Card card_of_run(const Report& report) {
  const Plan& plan = report.plan;
  if (plan.records_only) return {.settings = "status", .conditions = "status"};
  return {.settings = fmt::format("{} {:08x}", name_of(plan.level), digest_of(report.version, plan, false)),
          .conditions = fmt::format("{} {:08x}", name_of(plan.level), digest_of("", plan, true)),
          .has_usual_settings =
              plan.memory.is_default() &&
              std::ranges::all_of(plan.steps, [](const Step& step) { return step.settings.empty(); })};
}

Card card_of(const DeviceReport& device, Card card, const Plan& plan) {
  const DeviceInfo& info = device.info;
  card.index = info.index;
  card.model = model_of(info);
  card.uuid = info.uuid.value_or("");
  card.pci = info.pci.value_or("");
  card.driver = info.driver;
  card.vbios = device.health.properties.vbios.value_or("");
  card.serial = device.health.properties.serial.value_or("");
  card.name = trim(info.name);
  if (info.ecc) {
    card.settings += " ECC";
    card.conditions += " ECC";
  }
  if (info.kind == DeviceKind::cpu) return card;
  card.units = std::to_string(info.compute_units);
  card.ecc = info.ecc ? "on" : "off";
  // A link that rests is slower and narrower.
  if (!plan.records_only && device.verdict == Verdict::pass && device.health.link_generation)
    card.link = output::describe_link(device.health).value_or("");
  return card;
}

// An older release's report shows it only in its command.
bool chose_devices(const Report& report) {
  return report.plan.chosen_devices.value_or(std::ranges::any_of(report.command, [](const std::string& word) {
    return any_glob_matches({"--device*", "-i*", "-g", "--gpu"}, word);
  }));
}

// A card that stays under its power limit makes burn.power try other loads, whose rates are not comparable.
bool is_steady_load(const CheckResult& check) {
  return check.traits.heats && check.traits.steady_rate && !check.metrics.loads_tried;
}

std::vector<Figure> figures_of(const DeviceReport& device, Seconds length) {
  std::vector<Figure> figures;
  std::vector<double> sweeps;
  Seconds swept{0};
  for (const CheckResult& check : device.checks) {
    if (const auto rate = check.metrics.bytes_per_second;
        check.traits.rates_link && check.status == Status::pass && rate > 0) {
      figures.push_back({std::string(link_figure), *rate});
      if (device.numa_node) figures.push_back({std::string(near_link_figure), *rate});
    }
    const bool is_sweep = check.traits.is_steady_sweep();
    const std::optional<double> rate =
        is_sweep ? check.metrics.bytes_per_second : check.metrics.flops_per_second;
    if (check.status != Status::pass || rate <= 0) continue;
    const Seconds time = check.seconds / std::max<std::uint64_t>(check.passes, 1);
    if (is_sweep) {
      sweeps.push_back(*rate);
      swept += time;
    } else if (is_steady_load(check) && time >= steady_burn) {
      figures.push_back({check.name + "_flops_per_second", *rate});
    }
  }
  if (swept >= steady_sweeps) figures.push_back({std::string(memory_figure), median_of(sweeps)});
  if (device.health.celsius && length >= steady_heat) {
    figures.push_back({std::string(heat_figure), device.health.celsius->highest});
  }
  return figures;
}

void judge_card(Entry& entry, const DeviceReport& device, const Report& report) {
  if (report.plan.injection || device.injected) {
    entry.state = State::rehearsal;
    entry.remarks = {{"injected", "A run with --inject, which does not judge the card.", Action::none}};
    return;
  }
  entry.state = state_of(device.verdict);
  take_findings(entry, device.findings);
  if (report.plan.records_only)
    entry.remarks.push_back({"not-tested", "Only its records and sensors were read.", Action::none});
  if (entry.state > State::warning || report.plan.records_only) return;
  Status heaviest = Status::skip;
  for (const CheckResult& check : device.checks) heaviest = std::max(heaviest, check.status);
  if (heaviest == Status::pass && device.health.shared == true) {
    entry.remarks.push_back(
        {"shared", "Another program used the card, so its rates are not compared.", Action::none});
  } else if (heaviest == Status::pass) {
    entry.card->figures = figures_of(device, report.seconds);
  } else {
    entry.state = heaviest >= Status::fail ? State::fail : State::inconclusive;
    entry.remarks.push_back({"inconsistent", "The report says pass, but its checks do not.", Action::retest});
    entry.action = Action::retest;
  }
}

}  // namespace

std::vector<Entry> summarise(const Report& report, const std::string& file) {
  Entry run{.host = report.host.name,
            .file = file,
            .started = report.started,
            .time = output::start_time(report),
            .saw_every_card = !chose_devices(report),
            .is_status = report.plan.records_only};
  const Card shared = card_of_run(report);
  std::vector<Entry> entries;
  entries.reserve(report.devices.size());
  Verdict of_cards = Verdict::pass;
  for (const DeviceReport& device : report.devices) {
    Entry& entry = entries.emplace_back(run);
    entry.card = card_of(device, shared, report.plan);
    judge_card(entry, device, report);
    of_cards = std::max(of_cards, device.verdict);
  }
  take_findings(run, report.findings);
  if (report.verdict > of_cards) run.state = std::max(run.state, state_of(report.verdict));
  if (report.signal)
    run.remarks.push_back(
        {"interrupted", fmt::format("Signal {} ended the run.", *report.signal), Action::retest});
  if (entries.empty() && run.remarks.empty())
    run.remarks.push_back({"no-device", "No device was tested.", Action::none});
  if (report.signal || entries.empty()) run.state = std::max(run.state, State::inconclusive);
  if (run.state != State::pass) entries.push_back(std::move(run));
  return entries;
}

}  // namespace gpuvet::fleet
