#include "model/progress.hpp"

#include <utility>

#include "base/lists.hpp"

namespace gpuvet {

void DeviceProgress::follow(const EventBody& body, Seconds time) {
  std::visit(Overloaded{
                 [&](const event::CheckStarted& start) {
                   *this = {.check = start.check,
                            .pass = start.pass,
                            .running = true,
                            .check_began = time,
                            .activity = activity};
                 },
                 [&](const event::Progress& step) {
                   fraction = std::max(fraction, step.fraction);
                   rates = step.rates;
                 },
                 [&](const event::CaseStarted& start) { current_case = start; },
                 [&](const event::CaseFinished&) { current_case.reset(); },
                 [&](const event::CheckFinished& end) {
                   if (std::exchange(running, false) && end.complete) fraction = 1;
                   rates = {};
                   current_case.reset();
                 },
                 [&](const event::Working& working) { activity = working.activity; },
                 [&](const event::DeviceFinished&) { finished = true; },
                 [](const auto&) {},
             },
             body);
}

double DeviceProgress::share_of_pass(const Plan& plan) const {
  Seconds total{1e-9};
  Seconds done{0};
  const auto add = [&](const Step& step) {
    if (step.check == check) done = total + fraction * step.expected;
    total += step.expected;
  };
  std::ranges::for_each(plan.steps, add);
  // A lone card never comes to these.
  if (contains(plan.peer_steps, check, &Step::check)) std::ranges::for_each(plan.peer_steps, add);
  return done / total;
}

}  // namespace gpuvet
