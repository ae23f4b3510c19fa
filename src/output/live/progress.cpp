#include "output/live/progress.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "model/names.hpp"
#include "output/wording.hpp"

namespace gpuvet::output {
namespace {

// A shorter run is over before anybody could move a slider.
constexpr Seconds long_run{15};

std::string live_readings(const std::optional<Sample>& sample) {
  if (!sample) return "";
  return (sample->celsius ? fmt::format(" {:.0f}C", *sample->celsius) : "") +
         (sample->watts ? fmt::format(" {:.0f}W", *sample->watts) : "");
}

bool is_long(const Report& report) {
  const Seconds pass = sum_of(report.plan.steps, &Step::expected);
  return std::max({report.seconds, report.plan.duration.value_or(Seconds(0)),
                   pass * static_cast<double>(report.plan.passes.value_or(1))}) >= long_run;
}

// The name takes the width that the rest leaves.
std::string named(const DeviceReport& device, const std::string& status, std::size_t status_columns,
                  std::size_t columns) {
  const std::size_t name_columns = std::clamp(columns, status_columns, status_columns + 32) - status_columns;
  return fmt::format("{} {:<{}.{}} {}", device.info.index, printable(device.info.name), name_columns,
                     name_columns, status);
}

}  // namespace

std::string Progress::place(const DeviceState& state, const DeviceReport& device, const Report& report) {
  if (device.progress.finished) return "done";
  if (device.progress.check.empty())
    return device.progress.activity == Activity::build ? "compiling" : "opening";
  const Plan& plan = report.plan;
  const double passes_done = static_cast<double>(device.progress.pass) + device.progress.share_of_pass(plan);
  const Seconds spent = report.seconds - state.began.value_or(report.seconds);
  std::optional<Seconds> left;
  if (passes_done > 0.02 && spent > Seconds(0.2)) {
    const auto until = [&](double passes) { return spent / passes_done * (passes - passes_done); };
    left = plan.passes ? until(static_cast<double>(*plan.passes)) : plan.duration ? Seconds::max() : until(1);
    if (plan.duration) left = std::max(std::min(*left, *plan.duration - report.seconds), until(1));
  }
  const double share = left ? spent / (spent + std::max(*left, Seconds(0))) : 0;
  return fmt::format("{:<24} {:3.0f}%  {:>7} left", device.progress.check, 100 * share,
                     left ? format_time(*left) : "?");
}

std::string Progress::status(const DeviceState& state, const DeviceReport& device, const Report& report) {
  const std::string errors = format_count(device.wrong_words(), "error");
  if (device.progress.finished) return "done, " + errors;
  if (device.progress.check.empty()) return place(state, device, report);
  const std::string readings = live_readings(device.health.current_sample(report.seconds));
  return fmt::format("{}  {:>11}  {}{}", place(state, device, report),
                     device.progress.activity == Activity::build ? "compiling" : state.rate, errors,
                     readings.empty() ? "" : " " + readings);
}

void Progress::log(DeviceState& state, const Event& event, const DeviceReport& device, const Report& report) {
  constexpr Seconds quiet_limit{30};
  std::string line;
  if (const auto* taken = std::get_if<event::MemoryTaken>(&event.body)) {
    // The memory is taken again after each check that needs it free, at much the same size.
    if (taken->coverage.tested_bytes > state.told_bytes + state.told_bytes / 100) {
      state.told_bytes = taken->coverage.tested_bytes;
      line = fmt::format("testing {} on {}", describe_coverage(taken->coverage), device.info.name);
    }
  } else if (const auto* found = std::get_if<event::FaultsFound>(&event.body)) {
    if (device.wrong_words() == found->tally.words) line = fmt::format("{} found wrong data", found->check);
  } else if (const auto* end = std::get_if<event::CheckFinished>(&event.body)) {
    // Later passes speak only when they bring news, or the log of a long run would have no end.
    const CheckResult* check = find_by(device.checks, &CheckResult::name, end->check);
    if (device.progress.pass == 0 || (check != nullptr && check->first_bad_pass == device.progress.pass)) {
      line = fmt::format("{} {} in {}  {}", end->check, name_of(end->status), format_time(end->seconds),
                         end->reason.value_or(describe_rate(end->metrics)));
    }
  }
  if (line.empty() && event.time - state.last_line > quiet_limit) line = status(state, device, report);
  if (line.empty()) return;
  state.last_line = event.time;
  write_(fmt::format("device {}: {}\n", device.info.index, trim(printable(line))));
}

std::vector<std::string> Progress::lines(const Report& report, std::size_t columns, Detail detail) {
  std::vector<std::string> lines;
  for (const DeviceReport& device : report.devices) {
    const DeviceState& state = states_[device.info.index];
    lines.push_back(detail == Detail::panels ? named(device, place(state, device, report), 48, columns)
                                             : named(device, status(state, device, report),
                                                     device.health.samples.empty() ? 78 : 88, columns));
    if (detail == Detail::none || device.progress.check.empty()) continue;
    for (const CardPanel::Line& line : state.panel.lines(device, report.seconds)) {
      if (line.is_urgent || detail == Detail::panels) lines.push_back(line.text);
    }
  }
  return lines;
}

// The cursor rests on a frame's first line, so the next frame can replace it however a resize has broken its
// lines. Wrapping is off while it is drawn, so that its height is known.
void Progress::draw(const Report& report, const os::Terminal& terminal) {
  std::vector<std::string> shown;
  for (const Detail detail : {Detail::panels, Detail::urgent, Detail::none}) {
    if (detail != Detail::none && !is_long(report)) continue;
    shown = lines(report, terminal.columns, detail);
    if (shown.size() < terminal.rows) break;
  }
  shown.resize(std::min(shown.size(), terminal.rows - 1));
  if (shown.empty()) return;
  for (std::string& line : shown) line = fmt::format("{:.{}}", line, terminal.columns - 1);
  write_(fmt::format("\r\x1b[?7l\x1b[K{}\n\x1b[J\x1b[{}A\x1b[?7h", join(shown, "\n\x1b[K"), shown.size()));
  has_drawn_ = true;
}

void Progress::show(const Event& event, const Report& report) {
  if (!event.device) {
    if (std::holds_alternative<event::RunFinished>(event.body)) {
      if (has_drawn_) write_("\r\x1b[J");
    } else if (const std::optional<os::Terminal> terminal = measure_()) {
      draw(report, *terminal);
    }
    return;
  }
  const DeviceReport* device = device_at(report, event.device);
  if (device == nullptr) return;
  DeviceState& state = states_[*event.device];
  if (std::holds_alternative<event::CheckStarted>(event.body)) state.rate.clear();
  if (const auto* step = std::get_if<event::Progress>(&event.body)) {
    if (!state.began) state.began = event.time;
    if (const std::string rate = describe_rate(step->rates); !rate.empty()) state.rate = rate;
    state.panel.follow(*step, *device, event.time);
  }
  if (!measure_()) log(state, event, *device, report);
}

}  // namespace gpuvet::output
