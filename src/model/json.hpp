// The JSON forms of the model. Readers throw a FormatError that names the field.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/job.hpp"
#include "model/report.hpp"

namespace gpuvet {

struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t nesting_limit = 32;
inline constexpr std::size_t list_entry_limit = 500'000;  // in all the lists of one text

// What a text turned out to hold.
struct Reading {
  std::vector<std::string> keys;           // of the outermost object
  std::optional<std::string> damage;       // why it is no whole JSON object within the limits
  std::optional<std::string> wrong_field;  // the first

  [[nodiscard]] bool has(std::string_view key) const {
    return std::find(keys.begin(), keys.end(), key) != keys.end();
  }
  void require_sound() const {
    if (damage || wrong_field) throw FormatError(damage ? *damage : *wrong_field);
  }
};

// Fills in what it can, and does not throw.
Reading read_report(std::string_view text, Report& report);

std::string to_json(const Report& report);
std::string to_json(const std::vector<DeviceInfo>& devices);
Report report_from_json(std::string_view text);

// On one line each.
std::string to_json(const Event& event);
Event event_from_json(std::string_view text);
std::string to_json(const Job& job);
Job job_from_json(std::string_view text);

}  // namespace gpuvet
