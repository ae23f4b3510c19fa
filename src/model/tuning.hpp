// What somebody who tunes a card needs from a run: how it did at each pair of clocks, and its state at each
// error. analysis/tuning.hpp fills it.
#pragma once

#include "model/health.hpp"

namespace gpuvet {

// Bytes or operations.
struct TimedWork {
  double amount = 0;
  Seconds time{0};
  double best_rate = 0;

  [[nodiscard]] double rate() const { return amount / time.count(); }
  void add(const TimedWork& more) {
    amount += more.amount;
    time += more.time;
    best_rate = std::max(best_rate, more.best_rate);
  }
};

// The clocks are ranges only where a run saw more than `clock_pair_limit` pairs.
struct ClockPair {
  Range core_mhz;
  Range memory_mhz;
  Seconds time{0};
  std::uint64_t errors = 0;
  std::optional<double> bytes_per_second;  // of Tuning::memory_check
  std::optional<double> flops_per_second;  // of Tuning::arithmetic_check
  std::map<std::string, TimedWork> work;   // by check; not saved
};

// Errors that came together. With none, the check hung or crashed under a partial load.
struct ErrorMoment {
  Seconds time{0};  // since the run began
  std::string check;
  std::uint64_t errors = 0;
  std::optional<double> load_percent;
  std::optional<Sample> sample;  // the nearest
};

inline constexpr std::size_t clock_pair_limit = 24;
inline constexpr std::size_t error_moment_limit = 32;

struct Tuning {
  std::vector<ClockPair> clocks;  // by memory clock, then by core clock
  // Checks differ in their rates, so one of each kind stands for all the pairs.
  std::optional<std::string> memory_check;
  std::optional<std::string> arithmetic_check;
  std::vector<ErrorMoment> errors;  // the first and the latest, in equal parts

  // Only for the fold: since the last sample.
  std::map<std::string, TimedWork> unsampled_work;
  std::uint64_t unsampled_errors = 0;
};

}  // namespace gpuvet
