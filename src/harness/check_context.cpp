#include "harness/check_context.hpp"

#include <fmt/format.h>

#include <thread>

#include "analysis/causes.hpp"
#include "base/seed.hpp"
#include "base/text.hpp"
#include "blas/tile_log.hpp"
#include "harness/memory.hpp"
#include "harness/reproducer.hpp"

namespace gpuvet {
namespace {

Status status_for(const Cause& why) {
  if (why.code == cause::hang.code) return Status::hung;
  return why.severity == Severity::fail ? Status::fail : Status::error;
}

// A check that a plan lists twice has other data the second time.
std::uint64_t seed_for(const CheckContext::Assignment& assignment) {
  std::uint64_t seed = derive_seed(derive_seed(assignment.plan.seed, assignment.check.name), assignment.pass);
  for (const Step& earlier : assignment.plan.steps) {
    if (&earlier == &assignment.step) break;
    if (earlier.check == assignment.check.name) seed = derive_seed(seed, "again");
  }
  return seed;
}

}  // namespace

CheckContext::CheckContext(DeviceContext& device_context, Assignment assignment)
    : device_context_(device_context),
      assignment_(std::move(assignment)),
      seed_(seed_for(assignment_)),
      parameters_(assignment_.check.resolve(assignment_.step.settings, level())),
      end_{.check = assignment_.check.name} {}

memory::Memory CheckContext::memory() { return {*this, device_context_.region().open_spans()}; }

std::uint64_t CheckContext::seed(std::uint64_t round) const { return derive_seed(seed_, round); }

std::uint64_t CheckContext::count(const std::string& name) const {
  return std::get<std::uint64_t>(parameters_.at(name));
}

Seconds CheckContext::time(const std::string& name) const { return std::get<Seconds>(parameters_.at(name)); }

const std::string& CheckContext::choice(const std::string& name) const {
  return std::get<std::string>(parameters_.at(name));
}

std::size_t CheckContext::choice_index(const std::string& name) const {
  const std::vector<std::string>& choices = assignment_.check.parameter(name)->choices;
  return std::ranges::find(choices, choice(name)) - choices.begin();
}

void CheckContext::adapt(const std::string& name, const Value& value) const {
  device_context_.emit(event::Adapted{end_.check, {{name, value}}});
}

bool CheckContext::wants_case(const std::string& name, Level from) const {
  const std::vector<std::string>& globs = assignment_.step.cases;
  return globs.empty() ? level() >= from : any_glob_matches(globs, name);
}

void CheckContext::within(double from, double to, const std::function<void()>& body) {
  const double outer_from = progress_from_;
  const double outer_width = progress_width_;
  progress_from_ = outer_from + outer_width * from;
  progress_width_ = outer_width * (to - from);
  progress(0);
  body();
  progress_from_ = outer_from;
  progress_width_ = outer_width;
}

void CheckContext::each(std::uint64_t count, const std::function<void(std::uint64_t)>& body) {
  const double share = 1 / static_cast<double>(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    const double from = static_cast<double>(index) * share;
    within(from, from + share, [&] { body(index); });
  }
}

void CheckContext::rounds(const std::string& parameter, const std::function<void(std::uint64_t)>& body) {
  const std::uint64_t wanted = count(parameter);
  const bool limited = !is_set(parameter);
  const Seconds start = monotonic_now();
  std::uint64_t done = 0;
  each(wanted, [&](std::uint64_t round) {
    if (limited && round > 0 && monotonic_now() - start >= assignment_.step.expected) return;
    body(round);
    ++done;
  });
  metrics().rounds = static_cast<double>(done);
  if (done < wanted) {
    note(fmt::format("Ran {} of {} {} to keep the level's time; --set {}.{}={} runs them all.", done, wanted,
                     parameter, end_.check, parameter, wanted));
  }
}

void CheckContext::repeat_for(Seconds time, const std::function<void(std::uint64_t)>& body) {
  const Seconds start = monotonic_now();
  std::uint64_t round = 0;
  for (double done = 0; done < 1; ++round) {
    within(done, done, [&] { body(round); });
    done = time > Seconds(0) ? (monotonic_now() - start) / time : 1;
  }
  metrics().rounds = static_cast<double>(round);
}

void CheckContext::run_case(const std::string& name, const std::function<void()>& body, bool may_hang) {
  if (assignment_.after_case) {
    if (assignment_.after_case == name) assignment_.after_case.reset();
    ++passed_cases_;  // the report has them already; they only show that this check was not empty
    return;
  }
  if (!wants_case(name)) return;
  checkpoint();
  device_context_.emit(event::CaseStarted{name, may_hang});
  CaseResult result{name};
  const Status before = std::exchange(end_.status, Status::pass);
  const auto finish = [&] {
    if (end_.status == Status::fail && !result.reason) result = {name, Status::fail, "wrong data"};
    end_.status = std::max(end_.status, before);
    if (result.status == Status::pass) ++passed_cases_;
    device_context_.emit(event::CaseFinished{end_.check, result});
  };
  try {
    body();
  } catch (const Unsupported& why) {
    result = {name, Status::skip, why.what()};
    skipped_ = why.what();
  } catch (const Failure& failure) {
    result = {name, status_for(failure.cause), failure.what()};
    record_failure(failure.cause, fmt::format("{}: {}", name, failure.what()));
  } catch (...) {
    if (end_.status == Status::fail) finish();
    end_.status = std::max(end_.status, before);
    throw;
  }
  finish();
}

void CheckContext::checkpoint() const {
  if (assignment_.should_stop() || (assignment_.plan.stop_on_error && failed())) throw Stopped{};
}

void CheckContext::progress(double fraction) {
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
  device_context_.emit(event::Progress{progress_from_ + progress_width_ * std::min(fraction, 1.0), shown});
}

void CheckContext::sleep(Seconds time) {
  constexpr Seconds nap{0.05};
  const Seconds start = monotonic_now();
  for (Seconds slept{0}; slept < time; slept = monotonic_now() - start) {
    progress(slept / time);
    device_context_.emit(event::Working{Activity::host});
    std::this_thread::sleep_for(std::min(nap, time - slept));
  }
  device_context_.emit(event::Working{Activity::device});
}

void CheckContext::on_host(const std::function<void()>& work) const {
  device_context_.emit(event::Working{Activity::host});
  work();
  device_context_.emit(event::Working{Activity::device});
}

void CheckContext::moved(std::uint64_t bytes, Seconds time) {
  moved_bytes_ += bytes;
  moving_time_ += time;
  worked(static_cast<double>(bytes), time);
}

void CheckContext::worked(double amount, Seconds time) {
  recent_work_ += amount;
  recent_time_ += time;
}

void CheckContext::hold_load(double percent) {
  load_percent_ = percent;
  progress_shown_ = Seconds(0);  // the supervisor must know the load before the device can hang under it
  progress(0);
}

double CheckContext::bytes_per_second_of(const std::function<void()>& work) {
  const std::uint64_t bytes = moved_bytes_;
  const Seconds time = moving_time_;
  work();
  return static_cast<double>(moved_bytes_ - bytes) / (moving_time_ - time).count();
}

void CheckContext::saw(const Tally& tally, std::vector<Fault> faults) {
  if (tally.words == 0 && unexplained_.tally.words == 0) return;
  faults.resize(std::min(faults.size(), room_for_faults()));
  unexplained_ = {end_.check, tally, std::move(faults)};
  // Once some are in the report, a flood of wrong words need not be sent twice.
  if (!units_.has_wrong_results()) device_context_.emit(event::FaultsSeen{unexplained_});
}

void CheckContext::found(const Tally& tally, std::vector<Fault> faults, Agreement agreement) {
  if (tally.words == 0) return;
  units_.add_wrong_result(agreement);
  faults.resize(std::min(faults.size(), room_for_faults()));
  listed_ += faults.size();
  end_.status = std::max(end_.status, Status::fail);
  device_context_.emit(event::FaultsFound{end_.check, tally, std::move(faults), load_percent_});
  unexplained_ = {};
  if (monotonic_now() - sample_asked_ < Seconds(1)) return;
  sample_asked_ = monotonic_now();
  device_context_.sensors()->sample_soon();
}

void CheckContext::count_tiles() {
  for (const std::uint32_t unit : device_context_.tiles().units()) units_.add(unit, 0);
}

std::string CheckContext::trace_to_unit(const cl::Buffer& result, std::uint64_t offset) {
  const std::optional<std::uint32_t> unit = device_context_.tiles().unit_of(result, offset);
  if (!unit) return "";
  units_.add(*unit, 1);
  return fmt::format(" from compute unit {}", *unit);
}

void CheckContext::offer(const Reproducer& reproducer) {
  has_reproducer_ = true;
  device_context_.emit(event::Reproduced{end_.check, reproducer.program_text(device())});
}

void CheckContext::record_failure(const Cause& cause, const std::string& reason) {
  end_.status = std::max(end_.status, status_for(cause));
  if (end_.finding && end_.finding->severity >= cause.severity) return;
  end_.reason = reason;
  end_.finding = make_finding(cause, reason);
}

void CheckContext::conclude(const Cause& cause, const std::string& reason, std::optional<std::string> log) {
  found(unexplained_.tally, unexplained_.faults);
  record_failure(cause, reason);
  end_.log = std::move(log);
}

void CheckContext::cut_short() {
  found(unexplained_.tally, unexplained_.faults);
  end_.complete = false;
}

Metric CheckContext::moving_rate() const {
  if (moved_bytes_ == 0) return std::nullopt;
  return static_cast<double>(moved_bytes_) / moving_time_.count();
}

event::CheckFinished CheckContext::outcome() const {
  event::CheckFinished end = end_;
  if (!end.metrics.bytes_per_second) end.metrics.bytes_per_second = moving_rate();
  units_.report(end);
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
