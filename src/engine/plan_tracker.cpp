#include "engine/plan_tracker.hpp"

#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "checks/catalog.hpp"
#include "engine/run_rules.hpp"
#include "os/kernel_log.hpp"

namespace gpuvet {
namespace {

using EndKind = WorkerEnd::Kind;

// Of the events of several cards' worker, these are the run's, and name their cards themselves.
bool is_about_links(const EventBody& body) {
  return std::holds_alternative<event::LinkTested>(body) || std::holds_alternative<event::Note>(body) ||
         std::holds_alternative<event::Found>(body);
}

// The cause says what the end means for the card, and the end itself what the driver did.
Finding caused_by(const WorkerEnd& end, Finding finding) {
  if (end.driver_failure) finding.driver_failure = end.driver_failure;
  return finding;
}

}  // namespace

PlanTracker::PlanTracker(const std::vector<DeviceInfo>& devices, PlanRun run, Workers workers,
                         DeviceSink sink)
    : cards_(transformed(devices, [](const DeviceInfo& info) { return Card{info}; })),
      tests_links_(devices.size() > 1),
      run_(std::move(run)),
      workers_(workers),
      sink_(std::move(sink)) {}

const PlanRun& PlanTracker::begin_worker() {
  ready_ = finished_a_check_ = false;
  progress_.activity = Activity::device;
  return run_;
}

bool PlanTracker::has_hot_card() const {
  return std::ranges::any_of(cards_, [](const Card& card) { return card.too_hot.has_value(); });
}

std::vector<DeviceInfo> PlanTracker::devices() const { return transformed(cards_, &Card::info); }

void PlanTracker::leave_out(std::uint32_t device) {
  std::erase_if(cards_, [&](const Card& card) { return card.info.index == device; });
}

void PlanTracker::handle(std::optional<std::uint32_t> device, EventBody body) {
  if (tests_links_ && !device && is_about_links(body)) return sink_(std::nullopt, std::move(body));
  follow_plan(body);
  progress_.follow(body, monotonic_now());
  for (Card& card : cards_) {
    if (device && device != card.info.index) continue;
    follow_sensors(card, body);
    sink_(card.info.index, body);
  }
}

void PlanTracker::follow_plan(EventBody& body) {
  Position& at = run_.start;
  std::visit(Overloaded{
                 [&](const event::DeviceReady&) {
                   ready_ = ever_ready_ = true;
                   failures_to_open_ = 0;
                 },
                 [&](const event::CheckStarted& start) {
                   case_finding_.reset();
                   if (start.pass != at.pass) at = {.pass = start.pass, .step = run_.plan.opening_steps};
                 },
                 [&](const event::CaseFinished& end) {
                   const CaseResult& result = end.result;
                   hangs_in_a_row_ = result.status == Status::hung ? hangs_in_a_row_ + 1 : 0;

                   const std::optional<Cause>& why = check_named(end.check).case_cause;
                   if (why && result.status >= Status::fail && !case_finding_) {
                     case_finding_ = make_finding(*why, result.name + ": " + result.reason.value_or(""));
                     case_finding_->driver_failure = result.driver_failure;
                   }
                 },
                 [&](event::CheckFinished& end) {
                   // A worker that resumed a check knows nothing of the cases that were lost before it.
                   if (suspended_ && suspended_->status > end.status) {
                     end.status = suspended_->status;
                     end.reason = suspended_->reason;
                   }
                   suspended_ = end.complete ? std::nullopt : std::optional(end);

                   finished_a_check_ = true;
                   if (end.status == Status::hung) has_hung_ = true;
                   if (!end.complete) return;
                   at = {.pass = at.pass, .step = at.step + 1};
                   hangs_in_a_row_ = 0;
                 },
                 [&](const event::Injected&) { run_.plan.injection.reset(); },
                 [](const auto&) {},
             },
             body);
}

void PlanTracker::follow_sensors(Card& card, const EventBody& body) const {
  if (const auto* found = std::get_if<event::SensorsFound>(&body)) card.properties = found->properties;
  if (const auto* sampled = std::get_if<event::Sampled>(&body); sampled != nullptr && !card.too_hot)
    card.too_hot = overheating(run_.plan, sampled->sample, card.properties, progress_);
}

void PlanTracker::report(const Finding& finding) const {
  for (const Card& card : cards_) sink_(card.info.index, event::Found{finding});
}

std::optional<Seconds> PlanTracker::after_worker(const WorkerEnd& end) {
  if (end.left_behind) {
    report(make_finding(
        cause::worker_left,
        fmt::format("Process {} was killed but had not ended, and was left.", *end.left_behind)));
  }
  bool again = false;
  if (end.kind == EndKind::stopped) {
    again = after_stop(end);
  } else if (end.kind == EndKind::killed) {
    report_unconfirmed_work(end);
  } else if (end.kind != EndKind::finished) {
    again = ready_ ? after_loss_of_work(end) : after_failure_to_open(end);
  }
  // A worker that is stuck may hold the device's memory, so that no other could do better.
  again = again && leave_out_hot_cards() && !end.left_behind;
  if (again) return Seconds(0.5 * failures_to_open_);
  const bool ended_well = end.kind == EndKind::finished || end.kind == EndKind::stopped;
  if (!ended_well || end.left_behind) gave_up_ = true;
  return std::nullopt;
}

bool PlanTracker::after_stop(const WorkerEnd& end) const {
  const Position& at = run_.start;
  const std::uint64_t next_pass = at.pass + (at.step == run_.plan.steps.size() ? 1 : 0);
  if (!run_.plan.wants_pass(next_pass, monotonic_now() - run_.began)) return false;
  if (end.why_stopped) report(*end.why_stopped);
  return has_hot_card();
}

// Returns whether enough cards remain.
bool PlanTracker::leave_out_hot_cards() {
  for (const Card& card : cards_) {
    if (!card.too_hot) continue;
    sink_(card.info.index, event::Found{*card.too_hot});
    gave_up_ = true;
  }
  std::erase_if(cards_, [](const Card& card) { return card.too_hot.has_value(); });
  return cards_.size() >= (tests_links_ ? 2 : 1);
}

// Whatever passes are done, this may be a hang that the end of the run overtook.
void PlanTracker::report_unconfirmed_work(const WorkerEnd& end) {
  const Finding usual = end.why_stopped.value_or(make_finding(cause::interrupted, "The run was stopped."));
  const std::string place = progress_.running ? " in " + progress_.check : "";
  if (progress_.running)
    end_check(Status::skip, "cut short: the run ended first", case_finding_, /*complete=*/false);
  for (const Card& card : cards_) {
    Finding finding = card.too_hot.value_or(usual);
    if (progress_.activity == Activity::device) {
      finding.message +=
          fmt::format(" The device had not finished the work that it was given{}, and may be hung.", place);
      finding.next_step += fmt::format(
          " If it repeats, read the {}; a lower --hang-timeout names a hang sooner.", os::log_name);
    }
    sink_(card.info.index, event::Found{finding});
  }
}

bool PlanTracker::after_failure_to_open(const WorkerEnd& end) {
  const bool hung = end.kind == EndKind::hung;
  const bool is_call = workers_ == Workers::calls;
  // A driver may need a moment to recover from the crash or error that ended the last worker.
  if (ever_ready_ && !hung && !is_call && ++failures_to_open_ < 3) return true;
  const auto finding = [&](const Cause& why, std::string_view what) {
    return caused_by(end, make_finding(why, fmt::format("{}: {}.", what, end.reason)));
  };
  constexpr std::string_view silent = "The device stopped answering during the run";
  if (tests_links_) {
    report(finding(cause::not_opened, "The links between the cards could not be tested"));
  } else if (!ever_ready_) {
    report(finding(hung ? cause::hang : cause::not_opened, "The device could not be opened"));
  } else if (!is_call || hung) {
    report(finding(is_call ? cause::hang : cause::device_lost, silent));
  } else {
    Finding unsure = finding(cause::api_error, silent);
    unsure.next_step = "Run the gpuvet program, which can tell a lost card from a spoiled context.";
    report(unsure);
  }
  return false;
}

bool PlanTracker::after_loss_of_work(const WorkerEnd& end) {
  if (end.kind == EndKind::restart && !progress_.running) return true;
  const bool is_silent = end.kind == EndKind::hung || end.kind == EndKind::stalled;
  // The checks of links name the copy that hangs. Any other silence of their worker blames no card.
  const bool hung = end.kind == EndKind::hung && !tests_links_;
  const Cause& why = hung                           ? cause::hang
                     : end.kind == EndKind::stalled ? cause::build_failed
                                                    : cause::worker_died;
  if (!progress_.running) {
    report(caused_by(end, make_finding(why, fmt::format("Between two checks, {}.", end.reason))));
    return finished_a_check_ && !is_silent;
  }
  const std::optional<event::CaseStarted> lost_case = progress_.current_case;
  if (lost_case && after_loss_of_case(end, *lost_case)) return true;
  end_check(hung ? Status::hung : Status::error, end.reason,
            caused_by(end, case_finding_.value_or(make_finding(why, end.reason))),
            /*complete=*/true);
  return !is_silent;
}

bool PlanTracker::after_loss_of_case(const WorkerEnd& end, const event::CaseStarted& lost) {
  // A device that hangs on everything would otherwise take the hang timeout for each of many cases.
  constexpr int most_hangs_in_a_row = 3;
  const bool hung = end.kind == EndKind::hung;
  const bool stalled = end.kind == EndKind::stalled;
  const bool is_judged = !stalled && check_named(progress_.check).case_cause;
  const Status status = hung ? Status::hung : is_judged ? Status::fail : Status::error;
  handle(std::nullopt,
         event::CaseFinished{progress_.check, {lost.name, status, end.reason, end.driver_failure}});
  if (stalled || (hung && (!lost.may_hang || hangs_in_a_row_ >= most_hangs_in_a_row))) return false;
  end_check(status, lost.name + ": " + end.reason, case_finding_, /*complete=*/false);
  run_.start.after_case = lost.name;
  return true;
}

void PlanTracker::end_check(Status status, const std::string& reason, std::optional<Finding> finding,
                            bool complete) {
  handle(std::nullopt, event::CheckFinished{.check = progress_.check,
                                            .status = status,
                                            .reason = reason,
                                            .finding = std::move(finding),
                                            .complete = complete,
                                            .seconds = monotonic_now() - progress_.check_began});
}

}  // namespace gpuvet
