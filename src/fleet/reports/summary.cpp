#include "fleet/reports/summary.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "analysis/slot_findings.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "output/plain.hpp"
#include "output/wording.hpp"

namespace gpuvet::fleet {
namespace {

constexpr std::size_t kept_findings = 4;

State state_for(Verdict verdict) {
  if (verdict == Verdict::pass) return State::pass;
  return verdict == Verdict::fail ? State::fail : State::inconclusive;
}

void take_findings(Entry& entry, const std::vector<Finding>& findings) {
  entry.state = std::max(entry.state, state_of(findings));
  entry.action = action_of(findings);
  for (const Finding& finding : findings) {
    const bool is_new_change = finding.policy && !contains(entry.findings, finding.code, &Finding::code);
    if (entry.findings.size() < kept_findings || is_new_change) entry.findings.push_back(finding);
  }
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
    for (const std::string& glob : step.skipped_cases) text += " -" + glob;
    for (const auto& [name, value] : step.settings) text += " " + name + "=" + format_value(value);
  }
  std::uint32_t digest = 0x811c9dc5;
  for (const char letter : text) digest = (digest ^ static_cast<unsigned char>(letter)) * 0x01000193;
  return digest;
}

// What all the cards of a run share.
Card card_of_run(const Report& report) {
  const Plan& plan = report.plan;
  if (plan.is_torch) return {.settings = "PyTorch", .conditions = "PyTorch"};
  if (plan.is_watch) return {.settings = "watch", .conditions = "watch"};
  if (plan.records_only) return {.settings = "status", .conditions = "status"};
  const bool is_usual = plan.memory.is_default() && std::ranges::all_of(plan.steps, [](const Step& step) {
                          return step.settings.empty();
                        });
  // Stored baselines have the level in `conditions`, even for a burn.
  const std::string_view name = output::is_timed_burn(plan) ? "burn" : name_of(plan.level);
  return {.settings = fmt::format("{} {:08x}", name, digest_of(report.version, plan, false)),
          .conditions = fmt::format("{} {:08x}", name_of(plan.level), digest_of("", plan, true)),
          .usual_conditions = std::string(is_usual ? name_of(plan.level) : "")};
}

Card card_of(const DeviceReport& device, Card card, const Plan& plan) {
  const DeviceInfo& info = device.info;
  card.index = info.index;
  card.model = model_of(info);
  card.uuid = info.uuid.value_or("");
  card.pci = info.pci.value_or("");
  if (!plan.is_torch) card.driver = info.driver;  // which there names PyTorch
  card.vbios = device.health.properties.vbios.value_or("");
  card.serial = device.health.properties.serial.value_or("");
  card.name = trim(info.name);
  card.lacks_slot = lacks_slot(device);
  if (info.ecc) {
    card.settings += " ECC";
    card.conditions += " ECC";
    if (!card.usual_conditions.empty()) card.usual_conditions += " ECC";
  }
  // AMD's driver gives one name to models that differ only in power and clocks, such as MI350X and MI355X.
  const std::optional<double> default_watts = device.health.properties.default_limit_watts;
  if (maker_of(info) == Maker::amd && default_watts)
    card.settings += fmt::format(" {:.0f} W", *default_watts);
  card.has_counted_errors = device.health.damage.life_uncorrectable > 0U ||
                            device.health.ecc_uncorrectable.value_or(Counter{}).last > 0;
  if (info.kind == DeviceKind::cpu || plan.is_torch) return card;
  card.units = std::to_string(info.compute_units);
  card.ecc = info.ecc ? "on" : "off";
  // A link that rests is slower and narrower.
  if (!plan.records_only && device.verdict == Verdict::pass && device.health.link_generation)
    card.link = output::describe_link(device.health).value_or("");
  return card;
}

void judge_card(Entry& entry, const DeviceReport& device, const Report& report) {
  if (report.plan.injection || device.injected) {
    entry.state = State::rehearsal;
    entry.findings = {make_finding(cause::injected, "A run with --inject, which does not judge the card.")};
    return;
  }
  entry.state = state_for(device.verdict);
  take_findings(entry, device.findings);
  const bool is_tested = !was_only_read(device, report.plan);
  if (!is_tested) add_finding(entry.findings, cause::not_tested, "Only its records and sensors were read.");
  if (entry.state > State::warning || !is_tested) return;
  Status heaviest = Status::skip;
  for (const CheckResult& check : device.checks) heaviest = std::max(heaviest, check.status);
  if (heaviest == Status::pass && report.plan.is_watch) return;  // its heat and its rates are the job's
  if (heaviest == Status::pass && device.health.shared == true) {
    add_finding(entry.findings, cause::shared,
                "Another program used the card, so its rates are not compared.");
  } else if (heaviest == Status::pass) {
    entry.card->figures = figures_of(device, report);
  } else {
    entry.state = heaviest >= Status::fail ? State::fail : State::inconclusive;
    add_finding(entry.findings, cause::inconsistent, "The report says pass, but its checks do not.");
    entry.action = Action::retest;
  }
}

}  // namespace

std::vector<Entry> summarise(const Report& report, const std::string& file) {
  Entry run{.host = report.host.name,
            .file = file,
            .started = report.started,
            .time = output::start_time(report),
            .saw_every_card = report.plan.chosen_devices != true,
            .is_status = report.plan.records_only || report.plan.is_watch || report.plan.is_torch,
            .length = report.plan.is_watch ? report.seconds : Seconds(0)};
  const bool is_misdated = is_in_future(run.time);
  if (is_misdated) run.time = Seconds(0);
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
  if (report.verdict > of_cards) run.state = std::max(run.state, state_for(report.verdict));
  if (report.signal)
    add_finding(run.findings, cause::interrupted, "Signal {} ended the run.", *report.signal);
  if (entries.empty() && run.findings.empty())
    add_finding(run.findings, cause::no_device, "No device was tested.");
  if (report.signal || entries.empty()) run.state = std::max(run.state, State::inconclusive);
  if (is_misdated) {
    run.state = std::max(run.state, State::warning);
    run.findings.push_back(describe_future_date(report, file));
  }
  if (run.state != State::pass || !run.findings.empty()) entries.push_back(std::move(run));
  return entries;
}

Entry entry_for(const Finding& finding, const std::string& host) {
  Entry entry{.host = host};
  take_findings(entry, {finding});
  return entry;
}

State state_of(const std::vector<Finding>& findings) {
  if (std::ranges::all_of(findings, &Finding::is_ignored)) return State::pass;
  return std::max(State::warning, state_for(verdict_of(findings)));
}

Verdict verdict_in(State state) {
  if (state <= State::warning) return Verdict::pass;
  return state == State::fail ? Verdict::fail : Verdict::inconclusive;
}

bool is_in_future(Seconds time) { return time > since_1970() + Seconds(300); }

Finding describe_future_date(const Report& report, const std::string& file) {
  return make_finding(cause::future_date,
                      fmt::format("{} is dated {}, which is in the future. A pass in it clears nothing.",
                                  file, report.started));
}

}  // namespace gpuvet::fleet
