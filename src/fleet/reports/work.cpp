#include "fleet/reports/work.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/causes.hpp"
#include "analysis/health_findings.hpp"
#include "analysis/policy.hpp"
#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "model/names.hpp"

namespace gpuvet::fleet {
namespace {

// What the run could read, of all kinds or of one.
Sources sources_of(const DeviceReport& device, const Plan& plan, std::optional<Basis> kind = std::nullopt) {
  const Health& health = device.health;
  const CardProperties& card = health.properties;
  const Damage& damage = health.damage;
  Sources sources = 0;
  int place = 0;
  const auto add = [&](Basis basis, bool was_read) {
    if (was_read && kind.value_or(basis) == basis) sources |= 1U << place;
    ++place;
  };
  add(Basis::sensors, card.source || health.celsius);
  add(Basis::sensors, health.celsius.has_value());
  // A failure's own counts need not have outlasted it.
  add(Basis::ecc_counts, health.ecc_uncorrectable && (kind || health.counts_current != false));
  add(Basis::driver_events, card.hears_xids == true || card.reads_kernel_log == true);
  add(Basis::driver_events, card.reads_kernel_log == true);
  for (const std::optional<bool> flag :
       {health.remap_pending, health.remap_failed, damage.sram_threshold_exceeded, damage.unrepairable_memory,
        damage.channel_repair_pending})
    add(Basis::damage, flag.has_value());
  add(Basis::damage, damage.retired_pages.has_value());
  add(Basis::ports, device.ports_before.has_value());
  add(Basis::ports, device.ports_before && device.ports_before->fabric);
  add(Basis::baseline, plan.baseline.has_value());
  return sources;
}

// Checks that compare only a part of the region lower `tested_bytes`, though their parts lie all over it.
std::uint64_t region_bytes(const DeviceReport& device) {
  const bool is_swept = std::ranges::any_of(device.checks, [](const CheckResult& check) {
    return check.traits.subject == Subject::memory && check.status != Status::skip &&
           !check.metrics.covered_bytes;
  });
  const std::vector<std::uint64_t>& buffers = device.memory.buffer_bytes;
  return is_swept || buffers.empty() ? device.memory.tested_bytes : sum_of(buffers, std::identity());
}

// Where some of the card's links went wrong, only those count.
LinkWork links_of(const CheckResult& check, const DeviceReport& card, const Report& report) {
  const std::uint32_t index = card.info.index;
  std::vector<const PeerLink*> links;
  for (const PeerLink& link : report.links) {
    if (link.check == check.name && (link.from == index || link.to == index)) links.push_back(&link);
  }
  const auto bad = filtered(links, [](const PeerLink* link) { return link->status >= Status::fail; });
  LinkWork work{.has_every_card = report.plan.chosen_devices != true,
                .length = {check.passes, report.plan.steps.empty() ? report.plan.duration : std::nullopt}};
  for (const PeerLink* link : bad.empty() ? links : bad) {
    const std::uint32_t other = link->from == index ? link->to : link->from;
    const DeviceReport* partner = device_at(report, other);
    work.partners.insert(partner != nullptr && partner->info.pci ? *partner->info.pci
                                                                 : std::to_string(other));
    work.paths.insert(link->path);
  }
  work.paths.erase("");  // of a link that failed before it had one
  return work;
}

CheckWork as_run(const CheckResult& check, const DeviceReport& card, const Report& report) {
  CheckWork work{.name = check.name, .used_matrix_units = check.metrics.used_matrix_units.has_value()};
  const bool is_of_links = check.traits.subject == Subject::peers;
  if (const Step* step =
          find_by(is_of_links ? report.plan.peer_steps : report.plan.steps, &Step::check, check.name)) {
    work.settings = step->settings;
    work.has_usual_cases = step->cases.empty() && step->skipped_cases.empty();
  }
  if (is_of_links) work.links = links_of(check, card, report);
  return work;
}

// Instruction forms are cases too.
std::vector<std::string> cases_run(const CheckResult& check) {
  std::vector<std::string> names;
  for (const CaseResult& result : check.cases) {
    if (result.status != Status::skip) names.push_back(result.name);
  }
  if (!check.forms) return names;
  for (const FormGroup& group : check.forms->groups) {
    if (!group.left_out) names.insert(names.end(), group.names.begin(), group.names.end());
  }
  return names;
}

std::vector<std::string> cases_failed(const CheckResult& check) {
  std::vector<std::string> names;
  if (check.forms) names = transformed(check.forms->faulty, &FaultyForm::name);
  for (const CaseResult& result : check.cases) {
    if (result.status >= Status::fail) names.push_back(result.name);
  }
  return names;
}

const std::vector<CheckWork>* keep_once(std::vector<CheckWork> checks, CheckLists& lists) {
  for (CheckWork& check : checks) {
    std::ranges::sort(check.cases);
    check.cases.erase(std::unique(check.cases.begin(), check.cases.end()), check.cases.end());
  }
  std::ranges::sort(checks);
  return &*lists.insert(std::move(checks)).first;
}

// What neither run set follows from the levels, which covers() compares.
bool covers_settings(const CheckWork& done, Level done_level, bool is_shortened, const CheckWork& needed,
                     Level needed_level) {
  if (done.settings == needed.settings) return true;
  const Check* check = find_by(all_checks(), &Check::name, done.name);
  if (check == nullptr) return false;
  const Settings used = check->resolve(done.settings, done_level);
  const Settings wanted = check->resolve(needed.settings, needed_level);
  const auto is_covered = [&](const Settings::value_type& setting) {
    const auto& [name, value] = setting;
    if (!done.settings.contains(name)) {
      if (!needed.settings.contains(name)) return true;
      if (is_shortened || !used.contains(name)) return false;
    }
    return covers_setting(check->parameter(name), used.at(name), value);
  };
  // A run that fixed a pattern which the failure drew from its seed has one more setting.
  return used.size() == wanted.size() && std::ranges::all_of(wanted, is_covered);
}

bool covers_length(const Length& done, const Length& needed) {
  return done.passes >= needed.passes || (needed.duration && done.duration >= needed.duration);
}

bool covers_links(const LinkWork& done, const LinkWork& needed) {
  return (done.has_every_card || std::ranges::includes(done.partners, needed.partners)) &&
         std::ranges::includes(done.paths, needed.paths) && covers_length(done.length, needed.length);
}

bool covers_checks(const Work& done, const Work& needed) {
  return std::ranges::all_of(*needed.checks, [&](const CheckWork& wanted) {
    const auto found = std::ranges::lower_bound(*done.checks, wanted.name, {}, &CheckWork::name);
    if (found == done.checks->end() || found->name != wanted.name) return false;
    const Metric shortened_to =
        done.rounds.empty() ? std::nullopt : done.rounds[found - done.checks->begin()];
    const Metric least_rounds = needed.rounds[&wanted - needed.checks->data()];
    return (!shortened_to || shortened_to >= least_rounds) &&
           (found->has_usual_cases || !wanted.has_usual_cases) &&
           std::ranges::includes(found->cases, wanted.cases) &&
           (found->used_matrix_units || !wanted.used_matrix_units) &&
           covers_links(found->links, wanted.links) &&
           covers_settings(*found, done.level.value_or(Level::quick), shortened_to.has_value(), wanted,
                           needed.level.value_or(Level::quick));
  });
}

// An error that the card recorded, or one that came with heat or with the wait that other checks gave, may
// have needed any of the run's load.
bool needs_whole_run(const DeviceReport& device, const std::set<std::string>& codes) {
  bool has_failed_check = false;
  for (const CheckResult& check : device.checks) {
    if (check.status < Status::fail) continue;
    if (check.traits.wait == Wait::while_busy) return true;
    has_failed_check = true;
  }
  const auto lies_in_a_check = [](const std::string& code) { return nature_of(code).basis == Basis::check; };
  return !has_failed_check || !std::ranges::all_of(codes, lies_in_a_check);
}

CheckWork needed_of(const CheckResult& check, CheckWork work, bool is_whole_run) {
  work.cases = cases_failed(check);
  if (!is_whole_run && !work.cases.empty()) {
    work.has_usual_cases = false;
  } else if (!work.has_usual_cases) {
    std::ranges::copy(cases_run(check), std::back_inserter(work.cases));
  }
  return work;
}

// The driver may place the region elsewhere in each run, so reaching the fault's offset is not enough. A
// tenth is left for what is free to differ.
void need_memory(Work& work, const DeviceReport& device, const CheckResult& check, const Plan& plan) {
  const std::uint64_t region = region_bytes(device);
  work.memory_bytes = region - region / 10;
  if (check.tally.highest_offset)
    work.reached_bytes = std::max(work.reached_bytes, std::min(*check.tally.highest_offset + 4, region));
  work.in_host_memory = plan.memory.in_host;
}

void add_code(Work& work, const Finding& finding) {
  work.codes.insert(finding.code);
  if (finding.usual_severity() == Severity::fail) work.failure_codes.insert(finding.code);
}

bool has_failed(const CheckResult& check) { return check.status >= Status::fail; }

bool is_shortened(const CheckResult& check) { return check.shortened.has_value(); }

// A level may have fewer and longer rounds than it had when the report was made.
double todays_rounds_for_one(const CheckResult& check, const Settings& given, Level level) {
  const Check* todays = find_by(all_checks(), &Check::name, check.name);
  const auto rounds_in = [](const Settings& settings) {
    const auto found = settings.find("rounds");
    const auto* rounds = found != settings.end() ? std::get_if<std::uint64_t>(&found->second) : nullptr;
    return rounds != nullptr ? static_cast<double>(*rounds) : 0;
  };
  const double then = rounds_in(check.parameters);
  const double now = todays != nullptr ? rounds_in(todays->resolve(given, level)) : 0;
  return then > 0 && now > 0 ? std::min(now / then, 1.0) : 1;
}

// A level may also have smaller matrices than it had. A larger product reaches memory and tiles that they do
// not.
void need_size(CheckWork& work, const CheckResult& failed, Level level) {
  const Check* todays = find_by(all_checks(), &Check::name, failed.name);
  if (todays == nullptr || !failed.metrics.size || todays->parameter("size") == nullptr) return;
  const Value size = static_cast<std::uint64_t>(std::clamp(*failed.metrics.size, 0.0, 1e9));
  if (size > todays->resolve(work.settings, level).at("size")) work.settings["size"] = size;
}

// How many fit into the level's time varies, so a tenth may be missing.
Metric least_rounds(const CheckResult& failed, const Settings& given, Level level) {
  if (!failed.metrics.rounds) return std::nullopt;
  return std::ceil(*failed.metrics.rounds * todays_rounds_for_one(failed, given, level) * 9 / 10);
}

}  // namespace

Work work_done(const DeviceReport& passed, const Report& report, CheckLists& lists) {
  const Plan& plan = report.plan;
  Work work{.level = was_only_read(passed, plan) ? std::nullopt : std::optional(plan.level),
            .length = {.duration = report.seconds >= plan.duration ? plan.duration : std::nullopt},
            .memory_bytes = region_bytes(passed),
            .in_host_memory = plan.memory.in_host,
            .sources = sources_of(passed, plan),
            .min_bytes_per_second = plan.min_bytes_per_second,
            .min_flops_per_second = plan.min_flops_per_second};
  // A run that takes what is free can take no more.
  work.reached_bytes = work.memory_bytes + (plan.memory.bytes ? 0 : work.memory_bytes / 20);
  std::vector<Finding> findings = passed.findings;
  // An event that --since put behind the run may stand all the same.
  if (plan.since) judge_records(passed.health, Plan{}, findings);
  for (const Finding& finding : findings) add_code(work, finding);

  std::vector<CheckWork> checks;
  std::optional<std::uint64_t> fewest_passes;
  for (std::size_t step = 0; step < passed.checks.size(); ++step) {
    const CheckResult& check = passed.checks[step];
    if (check.status != Status::pass || check.passes == 0) continue;
    CheckWork& done = checks.emplace_back(as_run(check, passed, report));
    done.cases = cases_run(check);
    const bool runs_once = step < plan.opening_steps || check.traits.subject == Subject::peers;
    if (!runs_once) fewest_passes = std::min(fewest_passes.value_or(check.passes), check.passes);
  }
  work.length.passes = fewest_passes.value_or(plan.passes.value_or(1));
  work.checks = keep_once(std::move(checks), lists);
  if (std::ranges::any_of(passed.checks, is_shortened))
    work.rounds = transformed(*work.checks, [&](const CheckWork& done) {
      const CheckResult& check = *find_by(passed.checks, &CheckResult::name, done.name);
      return is_shortened(check) ? Metric(check.metrics.rounds.value_or(1)) : std::nullopt;
    });
  return work;
}

Work work_needed(const DeviceReport& failed, const Report& report, CheckLists& lists) {
  const Plan& plan = report.plan;
  // What a card records during a watch comes from its job, and not from the bursts.
  const bool needs_no_test =
      plan.records_only || (plan.is_watch && std::ranges::none_of(failed.checks, has_failed));
  Work work{.level = needs_no_test ? std::nullopt : std::optional(plan.level),
            .length = {.duration = plan.duration}};
  for (const Finding& finding : failed.findings) {
    if (finding.severity != Severity::fail) continue;
    add_code(work, finding);
    work.sources |= sources_of(failed, plan, nature_of(finding.code).basis);
    if (finding.code != cause::below_floor.code) continue;
    work.min_bytes_per_second = plan.min_bytes_per_second;
    work.min_flops_per_second = plan.min_flops_per_second;
  }

  const bool is_whole_run = needs_whole_run(failed, work.codes);
  // After the reset that it asks for, this failure leaves a warning of the same code for life.
  Finding for_life = make_finding(cause::earlier_errors, "");
  apply_policy(plan.policy, for_life);
  if (work.failure_codes.contains(for_life.code) && for_life.severity != Severity::fail)
    work.codes.erase(for_life.code);
  std::vector<CheckWork> checks;
  for (const CheckResult& check : failed.checks) {
    const bool has_run = check.status != Status::skip || (check.first_start && check.passes == 0);
    if (needs_no_test || (is_whole_run ? !has_run : !has_failed(check))) continue;
    checks.push_back(needed_of(check, as_run(check, failed, report), is_whole_run));
    if (has_failed(check)) need_size(checks.back(), check, plan.level);
    work.length.passes =
        std::max({work.length.passes, is_whole_run ? check.passes : 0, check.first_bad_pass.value_or(0) + 1});
    if (check.traits.subject == Subject::memory) need_memory(work, failed, check, plan);
  }
  work.checks = keep_once(std::move(checks), lists);
  work.rounds = transformed(*work.checks, [&](const CheckWork& needed) {
    return least_rounds(*find_by(failed.checks, &CheckResult::name, needed.name), needed.settings,
                        plan.level);
  });
  return work;
}

bool covers_setting(const Parameter* parameter, const Value& done, const Value& needed) {
  const bool is_amount = parameter != nullptr && parameter->defaults &&
                         parameter->type != Parameter::Type::choice && needed != Value(std::uint64_t{0}) &&
                         done.index() == needed.index();
  return is_amount ? done >= needed : done == needed;
}

bool covers(const Work& done, const Work& needed) {
  // Under another policy, what failed may be there still, as a warning or ignored.
  const auto is_ignored = [&](const std::string& code) { return done.failure_codes.contains(code); };
  const auto is_still_there = [&](const std::string& code) { return done.codes.contains(code); };
  return done.level >= needed.level && covers_length(done.length, needed.length) &&
         done.memory_bytes >= needed.memory_bytes && done.reached_bytes >= needed.reached_bytes &&
         (!needed.in_host_memory || done.in_host_memory == needed.in_host_memory) &&
         done.min_bytes_per_second >= needed.min_bytes_per_second &&
         done.min_flops_per_second >= needed.min_flops_per_second &&
         (done.sources & needed.sources) == needed.sources &&
         std::ranges::none_of(needed.codes, is_still_there) &&
         std::ranges::none_of(needed.failure_codes, is_ignored) && covers_checks(done, needed);
}

std::string describe_work(const Work& needed) {
  if (!needed.level) return "any run or status that reads the same records";
  const std::string names =
      needed.checks->empty() ? "any check" : name_few(transformed(*needed.checks, &CheckWork::name), 3);
  std::string text = fmt::format("{} at the {} level, with that run's options and about as many rounds",
                                 names, name_of(*needed.level));
  for (const CheckWork& check : *needed.checks) {
    if (const auto size = check.settings.find("size"); size != check.settings.end())
      text += fmt::format(", with --set {}.size={}", check.name, format_value(size->second));
  }
  if (const std::uint64_t bytes = std::max(needed.memory_bytes, needed.reached_bytes); bytes > 0)
    text += fmt::format(", on about {} or more", format_size(bytes));
  return text;
}

}  // namespace gpuvet::fleet
