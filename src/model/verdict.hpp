// From evidence to verdicts and exit codes.
#pragma once

#include "model/report.hpp"

namespace gpuvet {

inline constexpr int exit_usage = 2;
inline constexpr int exit_inconclusive = 3;

// Diagnoses each device and gives every verdict. Call it once, when no more events will come.
void conclude(Report& report);

// Adds a finding to a concluded report.
void amend(Report& report, const Finding& finding);

int exit_code(const Report& report);

// The finding that decided the run's verdict, and its device if it has one.
struct Decisive {
  const Finding* finding = nullptr;
  const DeviceReport* device = nullptr;
};
Decisive decisive_finding(const Report& report);

}  // namespace gpuvet
