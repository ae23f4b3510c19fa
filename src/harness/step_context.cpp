#include "harness/step_context.hpp"

#include <fmt/format.h>

#include <thread>

#include "analysis/causes.hpp"
#include "base/seed.hpp"
#include "base/text.hpp"

namespace gpuvet {
namespace {

Status status_for(const Cause& why) {
  if (why.code == cause::hang.code) return Status::hung;
  return why.severity == Severity::fail ? Status::fail : Status::error;
}

// A check that a plan lists twice has other data the second time.
std::uint64_t seed_for(const StepContext::Assignment& assignment) {
  std::uint64_t seed = derive_seed(derive_seed(assignment.plan.seed, assignment.check.name), assignment.pass);
  for (const Step& earlier : assignment.plan.steps) {
    if (&earlier == &assignment.step) break;
    if (earlier.check == assignment.check.name) seed = derive_seed(seed, "again");
  }
  return seed;
}

}  // namespace

StepContext::StepContext(Emit emit, Assignment assignment)
    : emit_(std::move(emit)),
      end_{.check = assignment.check.name},
      assignment_(std::move(assignment)),
      seed_(seed_for(assignment_)),
      parameters_(assignment_.check.resolve(assignment_.step.settings, level())) {}

std::uint64_t StepContext::seed(std::uint64_t round) const { return derive_seed(seed_, round); }

std::uint64_t StepContext::count(const std::string& name) const {
  return std::get<std::uint64_t>(parameters_.at(name));
}

Seconds StepContext::time(const std::string& name) const { return std::get<Seconds>(parameters_.at(name)); }

const std::string& StepContext::choice(const std::string& name) const {
  return std::get<std::string>(parameters_.at(name));
}

std::size_t StepContext::choice_index(const std::string& name) const {
  const std::vector<std::string>& choices = assignment_.check.parameter(name)->choices;
  return std::ranges::find(choices, choice(name)) - choices.begin();
}

void StepContext::adapt(const std::string& name, const Value& value) const {
  emit_(event::Adapted{end_.check, {{name, value}}});
}

bool StepContext::wants_case(const std::string& name, Level from) const {
  const std::vector<std::string>& globs = assignment_.step.cases;
  return globs.empty() ? level() >= from : any_glob_matches(globs, name);
}

std::optional<std::string> StepContext::reason_to_skip(const std::string& name) const {
  if (!any_glob_matches(assignment_.step.skipped_cases, name)) return std::nullopt;
  return "--skip-case names it";
}

void StepContext::within(double from, double to, const std::function<void()>& body) {
  const double outer_from = progress_from_;
  const double outer_width = progress_width_;
  progress_from_ = outer_from + outer_width * from;
  progress_width_ = outer_width * (to - from);
  progress(0);
  body();
  progress_from_ = outer_from;
  progress_width_ = outer_width;
}

void StepContext::each(std::uint64_t count, const std::function<void(std::uint64_t)>& body) {
  const double share = 1 / static_cast<double>(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    const double from = static_cast<double>(index) * share;
    within(from, from + share, [&] { body(index); });
  }
}

void StepContext::rounds(const std::string& parameter, const std::function<void(std::uint64_t)>& body,
                         std::uint64_t first) {
  const std::uint64_t wanted = count(parameter);
  const bool limited = !is_set(parameter);
  const Seconds start = monotonic_now();
  std::uint64_t done = first;
  each(wanted - first, [&](std::uint64_t index) {
    const std::uint64_t round = first + index;
    if (limited && index > 0 && monotonic_now() - start >= assignment_.step.expected + allowed_) return;
    // Where the run ends midway, this says how many rounds it took to fail.
    if (!failed()) metrics().rounds = static_cast<double>(round + 1);
    body(round);
    ++done;
  });
  metrics().rounds = static_cast<double>(done);
  if (done < wanted) {
    end_.shortened = fmt::format("Ran {} of {} {} to keep the level's time; --set {}.{}={} runs them all.",
                                 done, wanted, parameter, end_.check, parameter, wanted);
    note(*end_.shortened);
  }
}

void StepContext::repeat_for(Seconds time, const std::function<void(std::uint64_t)>& body) {
  const Seconds start = monotonic_now();
  std::uint64_t round = 0;
  for (double done = 0; done < 1; ++round) {
    within(done, done, [&] { body(round); });
    done = time > Seconds(0) ? (monotonic_now() - start) / time : 1;
  }
  metrics().rounds = static_cast<double>(round);
}

void StepContext::run_case(const std::string& name, const std::function<void()>& body, bool may_hang) {
  if (assignment_.after_case) {
    if (assignment_.after_case == name) assignment_.after_case.reset();
    ++passed_cases_;  // the report has them already; they only show that this check was not empty
    return;
  }
  if (!wants_case(name)) return;
  checkpoint();
  emit_(event::CaseStarted{name, may_hang});
  CaseResult result{name};
  const Status before = std::exchange(end_.status, Status::pass);
  const auto finish = [&] {
    if (end_.status == Status::fail && !result.reason) result = {name, Status::fail, "wrong data"};
    end_.status = std::max(end_.status, before);
    if (result.status == Status::pass) ++passed_cases_;
    emit_(event::CaseFinished{end_.check, result});
  };
  try {
    if (const std::optional<std::string> reason = reason_to_skip(name)) throw Unsupported(*reason);
    body();
  } catch (const Unsupported& why) {
    result = {name, Status::skip, why.what()};
    skipped_ = why.what();
  } catch (const Failure& failure) {
    result = {name, status_for(failure.cause), failure.what(), failure.cause.nature.driver_failure};
    record_failure(failure.cause, fmt::format("{}: {}", name, failure.what()));
  } catch (...) {
    if (end_.status == Status::fail) finish();
    end_.status = std::max(end_.status, before);
    throw;
  }
  finish();
}

bool StepContext::should_stop() const {
  return assignment_.should_stop() || (assignment_.plan.stop_on_error && failed());
}

void StepContext::checkpoint() const {
  if (should_stop()) throw Stopped{};
}

void StepContext::progress(double fraction) {
  checkpoint();
  constexpr Seconds interval{0.05};
  const Seconds now = monotonic_now();
  if (!shows_progress_ || now - progress_shown_ < interval) return;
  progress_shown_ = now;
  const Metrics& so_far = end_.metrics;
  Rates shown{.bytes_per_second = moving_rate(),
              .flops_per_second = so_far.flops_per_second,
              .products = so_far.products,
              .operations = so_far.operations,
              .load_percent = load_percent_};
  if (recent_work_ > 0) {
    shown.recent_rate = recent_work_ / recent_time_.count();
    shown.recent_seconds = recent_time_.count();
    recent_work_ = 0;
    recent_time_ = Seconds(0);
  }
  emit_(event::Progress{progress_from_ + progress_width_ * std::min(fraction, 1.0), shown});
}

void StepContext::sleep(Seconds time) {
  constexpr Seconds nap{0.05};
  const Seconds start = monotonic_now();
  for (Seconds slept{0}; slept < time; slept = monotonic_now() - start) {
    progress(slept / time);
    emit_(event::Working{Activity::host});
    std::this_thread::sleep_for(std::min(nap, time - slept));
  }
  emit_(event::Working{Activity::device});
}

void StepContext::on_host(const std::function<void()>& work) const {
  emit_(event::Working{Activity::host});
  work();
  emit_(event::Working{Activity::device});
}

void StepContext::moved(std::uint64_t bytes, Seconds time) {
  moved_bytes_ += bytes;
  moving_time_ += time;
  worked(static_cast<double>(bytes), time);
}

void StepContext::worked(double amount, Seconds time) {
  recent_work_ += amount;
  recent_time_ += time;
}

void StepContext::hold_load(double percent) {
  load_percent_ = percent;
  progress_shown_ = Seconds(0);  // the supervisor must know the load before the device can hang under it
  progress(0);
}

double StepContext::bytes_per_second_of(const std::function<void()>& work) {
  const std::uint64_t bytes = moved_bytes_;
  const Seconds time = moving_time_;
  work();
  return static_cast<double>(moved_bytes_ - bytes) / (moving_time_ - time).count();
}

void StepContext::record_failure(const Cause& cause, const std::string& reason) {
  end_.status = std::max(end_.status, status_for(cause));
  if (end_.finding && end_.finding->severity >= cause.severity) return;
  end_.reason = reason;
  end_.finding = make_finding(cause, reason);
}

void StepContext::conclude(const Cause& cause, const std::string& reason, std::optional<std::string> log) {
  report_unexplained();
  record_failure(cause, reason);
  end_.log = std::move(log);
}

void StepContext::cut_short() {
  report_unexplained();
  end_.complete = false;
}

Metric StepContext::moving_rate() const {
  if (moved_bytes_ == 0) return std::nullopt;
  return static_cast<double>(moved_bytes_) / moving_time_.count();
}

event::CheckFinished StepContext::outcome() const {
  event::CheckFinished end = end_;
  if (!end.metrics.bytes_per_second) end.metrics.bytes_per_second = moving_rate();
  if (verified_bytes_ > 0) end.metrics.verified_bytes = static_cast<double>(verified_bytes_);
  if (end.status != Status::pass) return end;
  const bool proved = verified_bytes_ > 0 || passed_cases_ > 0;
  if (!end.complete) {
    // Weighs nothing beside an earlier, whole pass.
    end.status = Status::skip;
    end.reason = "cut short: the run ended first";
  } else if (!proved && skipped_) {
    end.status = Status::skip;
    end.reason = skipped_;
  } else if (!proved) {
    end.status = Status::error;
    end.reason = "nothing was verified";
    end.finding = make_finding(cause::nothing_verified, *end.reason);
  }
  return end;
}

}  // namespace gpuvet
