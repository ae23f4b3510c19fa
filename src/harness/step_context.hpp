// What every check gets for one pass, whatever it runs on: its parameters, a seed, a time budget and a way to
// report. CheckContext adds a device to it.
#pragma once

#include "harness/check.hpp"
#include "model/event.hpp"

namespace gpuvet {

class StepContext {
 public:
  struct Assignment {
    const Check& check;
    const Step& step;
    const Plan& plan;
    std::uint64_t pass = 0;
    std::optional<std::string> after_case;  // a restarted worker leaves out the cases up to this one
    std::function<bool()> should_stop;
  };

  StepContext(Emit emit, Assignment assignment);
  StepContext(const StepContext&) = delete;
  StepContext& operator=(const StepContext&) = delete;
  virtual ~StepContext() = default;

  [[nodiscard]] const Check& check() const { return assignment_.check; }
  [[nodiscard]] Level level() const { return assignment_.plan.level; }
  [[nodiscard]] bool stops_on_error() const { return assignment_.plan.stop_on_error; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] std::uint64_t seed(std::uint64_t round) const;

  [[nodiscard]] const Settings& parameters() const { return parameters_; }
  [[nodiscard]] bool has(const std::string& name) const { return parameters_.contains(name); }
  [[nodiscard]] std::uint64_t count(const std::string& name) const;
  [[nodiscard]] Seconds time(const std::string& name) const;
  [[nodiscard]] const std::string& choice(const std::string& name) const;

  // Its place in the parameter's list of choices.
  [[nodiscard]] std::size_t choice_index(const std::string& name) const;
  // Whether the user gave the parameter.
  [[nodiscard]] bool is_set(const std::string& name) const {
    return assignment_.step.settings.contains(name);
  }
  // Records a value that the check chose to suit the device, so that a finding's command can repeat it.
  void adapt(const std::string& name, const Value& value) const;

  // Whether --case selects the case, or without --case, whether the level is `from` or higher.
  [[nodiscard]] bool wants_case(const std::string& name, Level from = Level::quick) const;
  // Why a case that is wanted must not run: --skip-case names it.
  [[nodiscard]] std::optional<std::string> reason_to_skip(const std::string& name) const;

  // Calls `body`, whose progress fills this part of the present round.
  void within(double from, double to, const std::function<void()>& body);

  // Calls `body` for 0 to count - 1, dividing the progress among them.
  void each(std::uint64_t count, const std::function<void(std::uint64_t)>& body);

  // The same for as many rounds as the parameter says. Unless the user set it, a slow device stops at the
  // check's time, after one round at least, and the report says so. The rounds before `first` are done.
  void rounds(const std::string& parameter, const std::function<void(std::uint64_t)>& body,
              std::uint64_t first = 0);
  // Adds to that time what another check's work has taken of it.
  void allow(Seconds time) { allowed_ += time; }

  // Calls `body` at least once, and again until the time has passed.
  void repeat_for(Seconds time, const std::function<void(std::uint64_t)>& body);

  // Runs a named case if --case selects it and --skip-case does not. Failure and Unsupported end only the
  // case.
  void run_case(const std::string& name, const std::function<void()>& body, bool may_hang = false);

  // `fraction` is of the innermost round. This and checkpoint() throw Stopped when the run is ending.
  void progress(double fraction);
  void checkpoint() const;
  [[nodiscard]] bool should_stop() const;
  void sleep(Seconds time);

  // Runs long work that makes no driver call, and keeps it off the hang timeout.
  void on_host(const std::function<void()>& work) const;

  // Counts bytes read plus written towards the metric `bytes_per_second`.
  void moved(std::uint64_t bytes, Seconds time);
  // Counts bytes or operations towards the present rate, which shows a card that slows down. moved() calls
  // it.
  void worked(double amount, Seconds time);
  // Says that the check keeps the device busy for this part of the time, from now on.
  void hold_load(double percent);
  // The rate of what `work` alone moves.
  double bytes_per_second_of(const std::function<void()>& work);
  // Counts bytes that were compared with what the host expects. A check that verified none cannot pass.
  void verified(std::uint64_t bytes) { verified_bytes_ += bytes; }
  // Takes that back, where what was compared has turned out to prove nothing.
  void forget_verified() { verified_bytes_ = 0; }
  [[nodiscard]] Metrics& metrics() { return end_.metrics; }
  void note(std::string text) { end_.notes.push_back(std::move(text)); }
  // A note that only says how the check worked. One that says what was left untested is never a detail.
  void note_detail(const std::string& text) {
    note(text);
    add_once(end_.metrics.details, text);
  }
  void log(std::string text) { end_.log = std::move(text); }

  // For the engine: records how the check ended, and gives the closing event.
  void conclude(const Cause& cause, const std::string& reason, std::optional<std::string> log = {});
  void skip(const std::string& reason) { skipped_ = reason; }
  void cut_short();
  [[nodiscard]] bool failed() const { return end_.status >= Status::fail; }
  // The check's time is that from each stop_clock() back to the latest start_clock().
  void start_clock() { clock_started_ = monotonic_now(); }
  void stop_clock() { end_.seconds += monotonic_now() - clock_started_; }
  void show_progress(bool shown) { shows_progress_ = shown; }
  [[nodiscard]] virtual event::CheckFinished outcome() const;

 protected:
  [[nodiscard]] const Plan& plan() const { return assignment_.plan; }
  // Called when the check ends before its time, to report what it has seen and not explained.
  virtual void report_unexplained() {}

  Emit emit_;
  event::CheckFinished end_;
  std::optional<double> load_percent_;

 private:
  void record_failure(const Cause& cause, const std::string& reason);
  [[nodiscard]] Metric moving_rate() const;

  Assignment assignment_;
  std::uint64_t seed_;
  Settings parameters_;
  std::optional<std::string> skipped_;
  std::uint64_t verified_bytes_ = 0;
  std::uint64_t passed_cases_ = 0;
  std::uint64_t moved_bytes_ = 0;
  Seconds moving_time_{0};
  double recent_work_ = 0;
  Seconds recent_time_{0};
  Seconds clock_started_{0};
  Seconds allowed_{0};
  bool shows_progress_ = true;
  double progress_from_ = 0;
  double progress_width_ = 1;
  Seconds progress_shown_{0};
};

}  // namespace gpuvet
