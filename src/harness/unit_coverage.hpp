// Which compute units took part in a check, and which of them gave wrong answers.
#pragma once

#include <set>

#include "model/event.hpp"

namespace gpuvet {

class UnitCoverage {
 public:
  explicit UnitCoverage(const DeviceInfo& device)
      : stated_units_(device.compute_units), numbers_all_(numbers_all_units(device)) {}

  // The check means to reach every unit, so the report says when it did not.
  void expect_all() { expects_all_ = true; }
  void add(std::uint32_t unit, std::uint64_t wrong_words) { errors_[unit] += wrong_words; }
  // CheckContext::found() calls this, so that no wrong word is left out.
  void add_wrong_result(Agreement agreement) { agreements_.insert(agreement); }
  [[nodiscard]] bool has_wrong_results() const { return !agreements_.empty(); }
  [[nodiscard]] bool has_seen(Agreement agreement) const { return agreements_.contains(agreement); }
  // False where the device cannot tell.
  [[nodiscard]] bool misses_units() const {
    return numbers_all_ && !errors_.empty() && errors_.size() < stated_units_;
  }
  [[nodiscard]] bool has_all() const { return errors_.size() >= stated_units_; }
  // Adds its metrics and notes.
  void report(event::CheckFinished& end) const;

 private:
  std::uint32_t stated_units_;
  bool numbers_all_;
  bool expects_all_ = false;
  std::set<Agreement> agreements_;
  std::map<std::uint32_t, std::uint64_t> errors_;  // of every unit that ran
};

}  // namespace gpuvet
