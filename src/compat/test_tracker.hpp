// An older tool's tests, each made of gpuvet's checks, and a tracker that tells their results from events.
#pragma once

#include "model/event.hpp"

namespace gpuvet::compat {

struct Test {
  std::string label;
  std::vector<Step> steps;
};

// A step whose counts are given; a check runs all the rounds that it was given, however slow the device.
Step step_of(std::string check, const std::map<std::string, std::uint64_t>& counts, Settings others = {});

std::vector<Step> steps_of(const std::vector<Test>& tests);

// Wrong data is a result. Anything else that a check ends on comes with a finding, or is a skip.
inline bool could_not_run(const event::CheckFinished& end) {
  return end.finding || (end.complete && end.status == Status::skip);
}

struct TestResult {
  Tally tally;
  Seconds time{0};
  Metrics metrics;  // of its last check
  // Where it could not be carried out, so that its count means nothing.
  std::optional<std::string> trouble;
};

// Follows one device. The first `opening_tests` run in the first pass only.
class TestTracker {
 public:
  // What an event meant.
  struct Change {
    bool began = false;
    bool ended = false;
  };

  TestTracker(const std::vector<Test>& tests, std::size_t opening_tests)
      : tests_(&tests), opening_tests_(opening_tests) {}

  Change follow(const EventBody& body);

  // Of the test that began last.
  [[nodiscard]] std::size_t test() const { return test_; }
  [[nodiscard]] std::uint64_t pass() const { return pass_; }
  [[nodiscard]] const TestResult& result() const { return result_; }

 private:
  const std::vector<Test>* tests_;
  std::size_t opening_tests_;
  std::size_t test_ = 0;
  std::size_t steps_left_ = 0;
  std::uint64_t pass_ = 0;
  bool any_began_ = false;
  TestResult result_;
};

}  // namespace gpuvet::compat
