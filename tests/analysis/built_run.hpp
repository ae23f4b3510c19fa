// Checks' results built by hand, for the tests of the diagnosis.
#pragma once

#include <gmock/gmock.h>

#include <deque>

#include "analysis/diagnosis.hpp"
#include "checks/catalog.hpp"

namespace gpuvet::test {

// Checks run one after another, for ten seconds each.
struct BuiltRun {
  std::deque<CheckResult> checks;
  Health health;
  DeviceInfo info;
  std::optional<Channel> channel;
  std::uint64_t tested_bytes = 64 * gib;

  CheckResult& ran(const std::string& name) {
    return checks.emplace_back(CheckResult{.name = name,
                                           .traits = traits_of(name),
                                           .status = Status::pass,
                                           .seconds = Seconds(10),
                                           .passes = 1,
                                           .first_start = Seconds(10 * checks.size())});
  }

  // Bit 7 of one word reads as 0, that many times, from 7 to 9 seconds into the check.
  CheckResult& failed(const std::string& name, int times, const Metrics& metrics = {}) {
    CheckResult& check = ran(name);
    for (int time = 0; time < times; ++time) spoil(check, 4096, 0xff, 0x7f, Word{0x7f});
    check.metrics = metrics;
    return check;
  }

  static void spoil(CheckResult& check, std::uint64_t offset, std::uint32_t expected, std::uint32_t actual,
                    std::optional<Word> reread = std::nullopt) {
    check.status = Status::fail;
    check.first_bad_pass = 0;
    check.last_error = *check.first_start + Seconds(check.first_error ? 9 : 7);
    check.first_error = *check.first_start + Seconds(7);
    check.tally.add_word(offset, expected, actual);
    if (check.faults.size() < listed_fault_limit) {
      check.faults.push_back({0, offset, offset, {expected}, {actual}, reread});
    }
  }

  // One reading a second.
  void temperatures(const std::vector<double>& readings) {
    for (const double celsius : readings) {
      health.samples.push_back({.time = Seconds(health.samples.size()), .celsius = celsius});
    }
  }

  [[nodiscard]] std::vector<Finding> findings() const {
    DeviceReport device;
    device.memory.tested_bytes = tested_bytes;
    device.info = info;
    device.health = health;
    device.channel = channel;
    device.checks.assign(checks.begin(), checks.end());
    return diagnose(device, {.seed = 42});
  }

  // The only finding.
  [[nodiscard]] Finding told() const {
    const std::vector<Finding> all = findings();
    EXPECT_EQ(all.size(), 1U);
    EXPECT_EQ(all.at(0).severity, Severity::fail);
    return all.at(0);
  }
};

// A finding of that code, whose message has these values.
template <class... Values>
auto says(const std::string& code, Values... values) {
  return testing::AllOf(testing::Field(&Finding::code, code),
                        testing::Field(&Finding::message, testing::HasSubstr(values))...);
}

}  // namespace gpuvet::test
