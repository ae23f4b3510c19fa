// From evidence to verdicts.
#pragma once

#include <fmt/format.h>

#include "analysis/cause.hpp"
#include "model/report.hpp"

namespace gpuvet {

// Diagnoses each device and gives every verdict. Call it once, when no more events will come.
void conclude(Report& report);

template <class... Values>
Finding& add_finding(std::vector<Finding>& findings, const Cause& why, fmt::format_string<Values...> message,
                     Values&&... values) {
  return findings.emplace_back(make_finding(why, fmt::format(message, std::forward<Values>(values)...)));
}

// Warnings leave a pass.
Verdict verdict_of(const std::vector<Finding>& findings);
void heaviest_first(std::vector<Finding>& findings);

// The weightiest action among the first findings, which are the heaviest. Unknown for an older release's.
std::optional<Action> action_of(const std::vector<Finding>& sorted);

// A concluded report, judged again with one more finding about the run.
[[nodiscard]] Report with_finding(Report report, const Finding& finding);

// The finding that decided the run's verdict, and its device if it has one.
struct Decisive {
  const Finding* finding = nullptr;
  const DeviceReport* device = nullptr;
};
Decisive decisive_finding(const Report& report);

}  // namespace gpuvet
