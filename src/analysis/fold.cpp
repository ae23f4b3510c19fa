#include "analysis/fold.hpp"

#include <utility>

#include "analysis/speed.hpp"
#include "analysis/tuning.hpp"
#include "analysis/verdict.hpp"
#include "base/lists.hpp"

namespace gpuvet {
namespace {

constexpr std::size_t remark_limit = 32;
constexpr std::size_t driver_output_limit = 4096;

void add_note(std::vector<std::string>& notes, const std::string& text) {
  if (notes.size() < remark_limit) add_once(notes, text);
}

void fold_finding(std::vector<Finding>& findings, const Finding& finding) {
  const auto alike = static_cast<std::size_t>(std::ranges::count(findings, finding.code, &Finding::code));
  if (alike < remark_limit && !contains(findings, finding.message, &Finding::message))
    findings.push_back(finding);
}

template <class Named>
Named& entry_named(std::vector<Named>& entries, const std::string& name) {
  Named* found = find_by(entries, &Named::name, name);
  return found != nullptr ? *found : entries.emplace_back(Named{.name = name});
}

// Returns whether `status` is the heaviest that the check has had.
bool raise_status(CheckResult& check, Status status) {
  if (status >= Status::error && !check.first_bad_pass) check.first_bad_pass = check.passes;
  if (status <= check.status) return false;
  check.status = status;
  return true;
}

void fold_adapted(CheckResult& check, const event::Adapted& adapted) {
  if (check.first_bad_pass && check.passes > *check.first_bad_pass) return;
  for (const auto& [name, value] : adapted.settings) check.adapted[name] = value;
}

void fold_faults(CheckResult& check, const event::FaultsFound& found, Seconds time) {
  check.first_error = check.first_error.value_or(time);
  check.last_error = time;
  raise_status(check, Status::fail);
  if (found.agreement == Agreement::none) check.differs_in_pass = true;
  bool& alike = check.metrics.errors.alike_on_all_units;
  alike = (alike || found.agreement == Agreement::all_units) && !check.differs_in_pass && !check.has_differed;
  check.tally.add(found.tally);
  for (const Fault& fault : found.faults) {
    if (check.faults.size() < listed_fault_limit) check.faults.push_back(fault);
  }
  check.unexplained = {};
}

// Of every check, since one that watches memory works during the others.
void fold_unexplained(DeviceReport& device, Seconds time) {
  for (CheckResult& check : device.checks) {
    check.unexplained.agreement = Agreement::unknown;
    if (check.unexplained.tally.words > 0) fold_faults(check, check.unexplained, time);
  }
}

// Addresses mean nothing once the memory was taken anew, so one sample stands alone. A fault may spread, so
// that is the latest, unless it is much smaller.
void fold_channel(std::optional<Channel>& channel, const ChannelEvidence& evidence) {
  if (!channel || 2 * evidence.faulty_addresses() > channel->evidence.faulty_addresses())
    channel = {evidence};
}

void fold_case(CheckResult& check, const CaseResult& result) {
  CaseResult& kept = entry_named(check.cases, result.name);
  if (result.status > kept.status || kept.status <= Status::pass) kept = result;
  check.driver_failure = std::max(check.driver_failure, result.driver_failure);
  if (result.status >= Status::error && raise_status(check, result.status)) {
    check.reason = result.name + ": " + result.reason.value_or("");
  }
}

// Each pass tries new operands, so their results add up.
void fold_forms(std::optional<FormResults>& all, FormResults latest) {
  if (all) {
    std::map<std::string_view, std::uint64_t> before;
    for (const FormGroup& earlier : all->groups) {
      for (const std::string& name : earlier.names) before[name] = earlier.results_per_lane;
    }
    for (FormGroup& group : latest.groups) {
      // The least that any of its forms had, where a slow device's groups differ from pass to pass.
      const auto had = transformed(group.names, [&](const std::string& name) { return before[name]; });
      if (!had.empty()) group.results_per_lane += std::ranges::min(had);
    }
    if (!all->faulty.empty()) latest.faulty = std::move(all->faulty);
  }
  all = std::move(latest);
}

// Counts of errors add up over the passes. The other metrics are those of the latest whole one.
void fold_metrics(CheckResult& check, const event::CheckFinished& end) {
  ErrorSources errors = std::move(check.metrics.errors);
  const ErrorSources& added = end.metrics.errors;
  for (const auto& [unit, count] : added.by_unit) errors.by_unit[unit] += count;
  errors.to_device += added.to_device;
  errors.from_device += added.from_device;
  errors.on_device += added.on_device;
  // The end of a pass may show that the units agreed after all.
  if (std::exchange(check.differs_in_pass, false) && !added.alike_on_all_units) check.has_differed = true;
  errors.alike_on_all_units = (errors.alike_on_all_units || added.alike_on_all_units) && !check.has_differed;

  std::vector<std::string> details = std::move(check.metrics.details);
  for (const std::string& detail : end.metrics.details) add_note(details, detail);

  if (end.complete) check.metrics = {};
  check.metrics.fill_from(end.metrics);
  check.metrics.details = std::move(details);
  check.metrics.errors = std::move(errors);
}

void fold_end(CheckResult& check, const event::CheckFinished& end) {
  const bool heaviest = raise_status(check, end.status);
  if (heaviest || (end.status == check.status && !check.reason)) check.reason = end.reason;
  if (end.finding && (!check.finding || end.finding->severity > check.finding->severity)) {
    check.finding = end.finding;
  }
  if (end.finding) check.driver_failure = std::max(check.driver_failure, end.finding->driver_failure);
  check.seconds += end.seconds;
  fold_metrics(check, end);
  if (end.complete) ++check.passes;
  if (end.log) check.log = end.log;
  if (end.forms && (end.complete || !check.forms)) {
    fold_forms(check.forms, *end.forms);
  } else if (end.forms && check.forms->faulty.empty()) {
    check.forms->faulty = end.forms->faulty;
  }
  if (end.shortened && check.shortened) std::erase(check.notes, *check.shortened);
  if (end.shortened) check.shortened = end.shortened;
  for (const std::string& note : end.notes) add_note(check.notes, note);
}

void fold_device(DeviceReport& device, const Plan& plan, const EventBody& body, Seconds time) {
  const auto named = [&](const std::string& name) -> CheckResult& {
    return entry_named(device.checks, name);
  };
  std::visit(Overloaded{
                 [&](const event::DeviceReady& ready) {
                   if (ready.numa_node) device.numa_node = ready.numa_node;
                 },
                 [&](const event::MemoryTaken& taken) {
                   // After a restart, state the least that any check covered.
                   const std::uint64_t before = device.memory.tested_bytes;
                   if (before == 0 || taken.coverage.tested_bytes < before) device.memory = taken.coverage;
                 },
                 [&](const event::CheckStarted& start) {
                   CheckResult& check = named(start.check);
                   // A card has a result for a check of links only once it takes part.
                   if (const Step* step = find_by(plan.peer_steps, &Step::check, start.check))
                     check.traits = step->traits;
                   check.parameters = start.parameters;
                   check.first_start = check.first_start.value_or(time);
                 },
                 [&](const event::Progress& progress) {
                   if (device.progress.running)
                     watch_rate(named(device.progress.check), progress.rates, time);
                 },
                 [&](const event::Adapted& adapted) { fold_adapted(named(adapted.check), adapted); },
                 [&](const event::FaultsFound& found) { fold_faults(named(found.check), found, time); },
                 [&](const event::FaultsTimed& timed) { fold_channel(device.channel, timed.evidence); },
                 [&](const event::CaseFinished& end) { fold_case(named(end.check), end.result); },
                 [&](const event::FaultsSeen& seen) {
                   named(seen.unexplained.check).unexplained = seen.unexplained;
                 },
                 [&](const event::CheckFinished& end) {
                   fold_unexplained(device, time);
                   fold_end(named(end.check), end);
                 },
                 [&](const event::DeviceFinished&) { fold_unexplained(device, time); },
                 [&](const event::Note& note) { add_note(device.notes, note.text); },
                 [&](const event::Found& found) { fold_finding(device.findings, found.finding); },
                 [&](const event::Injected& injected) { device.injected = injected.what; },
                 [&](const event::DriverOutput& output) {
                   std::string text = device.driver_output.value_or("") + output.text;
                   if (text.size() > driver_output_limit) text.erase(0, text.size() - driver_output_limit);
                   device.driver_output = text;
                 },
                 [](const auto&) {},
             },
             body);
}

// Over the passes the heaviest status and the best rates stand, and the counts add up.
void fold_link(Report& report, const PeerLink& latest) {
  const auto [place, is_new] =
      report.link_places.try_emplace({latest.check, latest.from, latest.to}, report.links.size());
  if (is_new) return report.links.push_back(latest);
  PeerLink& known = report.links.at(place->second);
  if (latest.status > known.status)
    std::tie(known.status, known.reason) = std::tie(latest.status, latest.reason);
  known.seconds += latest.seconds;
  known.bytes_per_second = std::max(known.bytes_per_second, latest.bytes_per_second);
  known.both_ways_bytes_per_second =
      std::max(known.both_ways_bytes_per_second, latest.both_ways_bytes_per_second);
  if (!known.latency_microseconds) known.latency_microseconds = latest.latency_microseconds;
  known.verified_bytes += latest.verified_bytes;
  known.wrong_words += latest.wrong_words;
  if (!known.bad_memory) known.bad_memory = latest.bad_memory;
}

void fold_run(Report& report, const EventBody& body) {
  std::visit(Overloaded{
                 [&](const event::RunStarted& start) {
                   report.version = start.version;
                   report.started = start.started;
                   report.command = start.command;
                   report.host = start.host;
                   report.plan = start.plan;
                 },
                 [&](const event::DeviceFound& found) {
                   DeviceReport& device = report.devices.emplace_back(DeviceReport{.info = found.info});
                   device.memory.total_bytes = found.info.memory_bytes;
                   device.health.has_own_process =
                       !report.plan.steps.empty() || !report.plan.peer_steps.empty();
                   for (const Step& step : report.plan.steps)
                     entry_named(device.checks, step.check).traits = step.traits;
                 },
                 [&](const event::Note& note) { add_note(report.notes, note.text); },
                 [&](const event::Found& found) { fold_finding(report.findings, found.finding); },
                 [&](const event::LinkTested& tested) { fold_link(report, tested.link); },
                 [&](const event::PortsRead& read) {
                   if (DeviceReport* card = device_at(report, read.card))
                     fold_health(*card, read, report.seconds);
                 },
                 [&](const event::RunFinished& end) {
                   report.signal = end.signal;
                   conclude(report);
                 },
                 [](const auto&) {},
             },
             body);
}

}  // namespace

void fold(Report& report, const Event& event) {
  report.seconds = std::max(report.seconds, event.time);
  DeviceReport* device = device_at(report, event.device);
  if (device == nullptr) return fold_run(report, event.body);
  fold_device(*device, report.plan, event.body, event.time);
  fold_tuning(*device, event.body, event.time);
  fold_health(*device, event.body, event.time);
  device->progress.follow(event.body, event.time);
}

}  // namespace gpuvet
