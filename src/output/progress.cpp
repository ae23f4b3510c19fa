#include "output/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "model/text.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

// Empty once the sensors have fallen silent.
std::string live_readings(const Sample& latest, Seconds now) {
  if (now - latest.time > Seconds(5)) return "";
  return (latest.celsius ? fmt::format(" {:.0f}C", *latest.celsius) : "") +
         (latest.watts ? fmt::format(" {:.0f}W", *latest.watts) : "");
}

}  // namespace

double share_of_pass(const Plan& plan, const std::string& check, double fraction) {
  Seconds total{1e-9};
  Seconds done{0};
  for (const Step& step : plan.steps) {
    if (step.check == check) done = total + fraction * step.expected;
    total += step.expected;
  }
  return done / total;
}

std::uint64_t errors_of(const DeviceReport& device) {
  std::uint64_t errors = 0;
  for (const CheckResult& check : device.checks) errors += check.tally.words;
  return errors;
}

void Progress::follow(Lane& lane, const Event& event) {
  std::visit(Overloaded{
                 [&](const event::CheckStarted& start) {
                   lane.check = start.check;
                   lane.pass = start.pass;
                   lane.fraction = 0;
                 },
                 [&](const event::Progress& progress) {
                   if (!lane.began) lane.began = event.time;
                   lane.fraction = std::max(lane.fraction, progress.fraction);
                   if (!progress.rates.empty()) lane.rate = describe_rate(progress.rates);
                 },
                 [&](const event::Working& working) { lane.building = working.activity == Activity::build; },
                 [&](const event::DeviceFinished&) { lane.finished = true; },
                 [](const auto&) {},
             },
             event.body);
}

std::string Progress::status(const Lane& lane, const DeviceReport& device, const Report& report) {
  const std::string errors = format_count(errors_of(device), "error");
  if (lane.finished) return "done, " + errors;
  if (lane.check.empty()) return "opening";
  const Plan& plan = report.plan;
  const double passes_done = static_cast<double>(lane.pass) + share_of_pass(plan, lane.check, lane.fraction);
  const Seconds spent = report.seconds - lane.began.value_or(report.seconds);
  std::optional<Seconds> left;
  if (passes_done > 0.02 && spent > Seconds(0.2)) {
    const auto until = [&](double passes) { return spent / passes_done * (passes - passes_done); };
    left = plan.passes ? until(static_cast<double>(*plan.passes)) : plan.duration ? Seconds::max() : until(1);
    if (plan.duration) left = std::max(std::min(*left, *plan.duration - report.seconds), until(1));
  }
  const double share = left ? spent / (spent + std::max(*left, Seconds(0))) : 0;
  const std::string readings = live_readings(device.health.latest, report.seconds);
  return fmt::format("{:<24} {:3.0f}%  {:>7} left  {:>11}  {}{}", lane.check, 100 * share,
                     left ? format_time(*left) : "?", lane.building ? "compiling" : lane.rate, errors,
                     readings.empty() ? "" : " " + readings);
}

void Progress::log(Lane& lane, const Event& event, const DeviceReport& device, const Report& report) {
  constexpr Seconds quiet_limit{30};
  std::string line;
  if (const auto* taken = std::get_if<event::MemoryTaken>(&event.body)) {
    line = fmt::format("testing {} on {}", describe_coverage(taken->coverage), device.info.name);
  } else if (const auto* found = std::get_if<event::FaultsFound>(&event.body)) {
    if (errors_of(device) == found->tally.words) line = fmt::format("{} found wrong data", found->check);
  } else if (const auto* end = std::get_if<event::CheckFinished>(&event.body)) {
    // Later passes speak only when they bring news, or the log of a long run would have no end.
    const bool news = std::any_of(device.checks.begin(), device.checks.end(), [&](const CheckResult& check) {
      return check.name == end->check && check.first_bad_pass == lane.pass;
    });
    if (lane.pass == 0 || news) {
      line = fmt::format("{} {} in {}  {}", end->check, name_of(end->status), format_time(end->seconds),
                         end->reason.value_or(describe_rate(end->metrics)));
    }
  }
  if (line.empty() && event.time - lane.last_line > quiet_limit) line = status(lane, device, report);
  if (line.empty()) return;
  lane.last_line = event.time;
  write_(fmt::format("device {}: {}\n", device.info.index, trim(printable(line))));
}

void Progress::draw(const Report& report, const Terminal& terminal, bool last) {
  std::string frame = drawn_lines_ > 0 ? fmt::format("\r\x1b[{}A", drawn_lines_) : "";
  drawn_lines_ = 0;
  for (const DeviceReport& device : report.devices) {
    if (last || drawn_lines_ + 1 >= terminal.rows) break;
    // The name takes the width that the rest leaves.
    const std::size_t status_columns = device.health.samples.empty() ? 78 : 88;
    const std::size_t name_columns =
        std::clamp(terminal.columns, status_columns, status_columns + 24) - status_columns;
    std::string line =
        fmt::format("{} {:<{}.{}} {}", device.info.index, printable(device.info.name), name_columns,
                    name_columns, status(lanes_[device.info.index], device, report));
    line.resize(std::min(line.size(), terminal.columns - 1));  // a line that wrapped could not be redrawn
    frame += line + "\x1b[K\n";
    ++drawn_lines_;
  }
  if (!frame.empty()) write_(frame + "\x1b[J");
}

void Progress::show(const Event& event, const Report& report) {
  if (!event.device) {
    const bool last = std::holds_alternative<event::RunFinished>(event.body);
    if (const std::optional<Terminal> terminal = measure_()) draw(report, *terminal, last);
    return;
  }
  Lane& lane = lanes_[*event.device];
  follow(lane, event);
  for (const DeviceReport& device : report.devices) {
    if (device.info.index == event.device && !measure_()) log(lane, event, device, report);
  }
}

}  // namespace gpuvet::output
