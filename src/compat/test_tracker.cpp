#include "compat/test_tracker.hpp"

#include <utility>

namespace gpuvet::compat {

Step step_of(std::string check, const std::map<std::string, std::uint64_t>& counts, Settings others) {
  others.insert(counts.begin(), counts.end());
  return {.check = std::move(check), .settings = std::move(others)};
}

std::vector<Step> steps_of(const std::vector<Test>& tests) {
  std::vector<Step> steps;
  for (const Test& test : tests) steps.insert(steps.end(), test.steps.begin(), test.steps.end());
  return steps;
}

TestTracker::Change TestTracker::follow(const EventBody& body) {
  if (const auto* start = std::get_if<event::CheckStarted>(&body); start != nullptr && steps_left_ == 0) {
    if (std::exchange(any_began_, true)) test_ = start->pass == pass_ ? test_ + 1 : opening_tests_;
    pass_ = start->pass;
    steps_left_ = tests_->at(test_).steps.size();
    result_ = {};
    return {.began = true};
  }
  if (const auto* found = std::get_if<event::FaultsFound>(&body)) result_.tally.add(found->tally);
  const auto* end = std::get_if<event::CheckFinished>(&body);
  if (end == nullptr) return {};
  result_.time += end->seconds;
  result_.metrics = end->metrics;
  if (could_not_run(*end) && !result_.trouble)
    result_.trouble = end->reason.value_or("the check did not run");
  return {.ended = end->complete && --steps_left_ == 0};
}

}  // namespace gpuvet::compat
