#include "serialize/log.hpp"

#include <fmt/format.h>

#include <utility>

#include "analysis/causes.hpp"
#include "analysis/fold.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "serialize/saved.hpp"
#include "serialize/saved_limits.hpp"

namespace gpuvet {
namespace {

constexpr Seconds logged_sample_interval{2};
constexpr Seconds longest_silence{5};
constexpr std::size_t logged_output_bytes = 64 * kib;
constexpr std::size_t log_line_limit_bytes = 64 * mib;

// The log may be read on another system than the one that wrote it.
Finding no_end_finding(const Report& report, std::string message) {
  const bool is_windows = report.host.system.starts_with("Windows");
  Finding finding = make_finding(cause::interrupted, std::move(message));
  finding.next_step = fmt::format(
      "If the run is not still going and nobody killed it, the machine froze or lost power: read the {}, "
      "check the power supply, and run the same check again.",
      is_windows ? "System log (Event Viewer)" : "kernel log of that boot (journalctl -k -b -1)");
  return finding;
}

// The log has a watch's failures as it gave them, and too few of its readings to give each of them again.
void conclude_watch(Report& report) {
  const auto logged = transformed(report.devices, &DeviceReport::findings);
  conclude(report);
  for (std::size_t index = 0; index < logged.size(); ++index) {
    DeviceReport& card = report.devices[index];
    std::erase_if(card.findings,
                  [&](const Finding& one) { return contains(logged[index], one.code, &Finding::code); });
    card.findings.insert(card.findings.begin(), logged[index].begin(), logged[index].end());
    give_verdict(card, report.plan.policy);
  }
}

}  // namespace

std::string LogFilter::line_for(const Event& event) {
  const auto* start = std::get_if<event::RunStarted>(&event.body);
  if (start != nullptr && start->plan.is_watch) thinner_.emplace();
  if (!thinner_) return line_unless_repeated(event);
  return sum_of(thinner_->take(event), [&](const Event& kept) { return line_unless_repeated(kept); });
}

std::string LogFilter::line_unless_repeated(const Event& event) {
  DeviceState& state = states_[event.device];
  state.progress.follow(event.body, event.time);
  const auto keep_if = [&](bool matters) {
    if (matters) last_kept_ = event.time;
    return matters ? to_json(event) : std::string();
  };
  return std::visit(
      Overloaded{
          // Without sensors, nothing else would say how long a run lasted before the machine froze.
          [&](const event::Working&) {
            return keep_if(!thinner_ && !event.device && event.time - last_kept_ >= longest_silence);
          },
          [&](const event::Progress&) { return keep_if(false); },
          [&](const event::Reproduced&) { return keep_if(false); },
          [&](const event::CaseStarted&) { return keep_if(state.progress.pass == 0); },
          [&](const event::CaseFinished& end) {
            return keep_if(state.progress.pass == 0 || end.result.status >= Status::error);
          },
          [&](const event::Sampled&) {
            const bool due = !state.sampled || event.time - *state.sampled >= logged_sample_interval;
            if (due) state.sampled = event.time;
            return keep_if(due);
          },
          [&](const event::Counted& counted) {
            const std::string counts = to_json(Event{.body = counted});
            return keep_if(std::exchange(state.counts, counts) != counts || !counted.counts.events.empty());
          },
          [&](const event::PortsRead& read) {
            const std::string ports = to_json(Event{.body = read});
            return keep_if(std::exchange(state.ports, ports) != ports);
          },
          [&](const event::DriverOutput& output) {
            return keep_if(std::exchange(state.output_bytes, state.output_bytes + output.text.size()) <
                           logged_output_bytes);
          },
          [&](const event::FaultsFound& found) {
            event::FaultsFound kept = found;
            std::size_t& listed = state.faults[found.check];
            kept.faults.resize(std::min(kept.faults.size(), listed_fault_limit - listed));
            listed += kept.faults.size();
            return to_json(Event{event.time, event.device, kept});
          },
          [&](const auto&) { return keep_if(true); },
      },
      event.body);
}

std::string closing_log_line(const Report& report) {
  std::string line;
  for (const std::string& piece : split(to_json(report), '\n')) line += trim(piece);
  return line + "\n";
}

bool begins_like_log(std::string_view text) {
  constexpr std::string_view opening = R"({"time":)";
  if (text.starts_with(opening)) return true;
  // A file system may leave zeros where it had no time to write. A lone brace begins a report.
  const std::string_view head = text.substr(0, 16);
  const std::string_view first = head.substr(0, head.find_first_of(std::string_view("\r\n\0", 3)));
  const bool torn = head == std::string(16, '\0') || (first.size() > 1 && opening.starts_with(first));
  return torn && text.find(opening) != std::string_view::npos;
}

void LogReader::read(std::string_view piece) {
  for (;;) {
    const std::size_t end = piece.find('\n');
    line_ += piece.substr(0, end);
    if (line_.size() > log_line_limit_bytes) {
      throw FormatError(
          fmt::format("line {} is longer than {}", lines_ + 1, format_size(log_line_limit_bytes)));
    }
    if (end == std::string_view::npos) return;
    read_line(std::exchange(line_, {}));
    piece.remove_prefix(end + 1);
  }
}

void LogReader::read_line(std::string_view line) {
  ++lines_;
  bytes_ += line.size();
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
  try {
    // The parser would stop at a zero, and miss what is torn after it.
    if (line.find('\0') != std::string_view::npos) throw FormatError("it holds zero bytes");
    // No event has this key, and inside a text its quotes would be escaped.
    if (line.find(R"("schema":)") == std::string_view::npos) return read_event(event_from_json(line));
    Report report = parse_saved_report(line, traits_of_);
    // A second report is another run's, whose events were lost.
    open_run() = Run{.report = std::move(report), .ended = true};
  } catch (const PastLimit& error) {
    throw PastLimit(fmt::format("line {}: {}", lines_, error.what()));
  } catch (const FormatError& error) {
    // After an end, this is what is left of another run, which must not be taken for the one before it.
    std::optional<std::string>& damage = open_run().damage;
    if (!damage) damage = fmt::format("Line {} of the log is damaged: {:.200}", lines_, error.what());
  }
}

LogReader::Run& LogReader::open_run() {
  if (run_ && run_->ended) close_run();
  return run_ ? *run_ : run_.emplace(Run{});
}

void LogReader::read_event(const Event& event) {
  if (run_ && std::holds_alternative<event::RunStarted>(event.body)) close_run();
  Report& report = open_run().report;
  // The events are thinned, so only the closing report can give a pass.
  if (std::holds_alternative<event::RunFinished>(event.body)) return;
  if (std::holds_alternative<event::DeviceFound>(event.body)) {
    planned_results_ += report.plan.steps.size() + report.plan.peer_steps.size();
    require_room_in_log(planned_results_, bytes_);
  }
  fold(report, event);
  require_within_limits(report, event.device);
}

void LogReader::conclude_without_end(Run& run) const {
  Report& report = run.report;
  std::vector<std::string> places;
  for (const DeviceReport& one : report.devices) {
    const std::uint32_t device = one.info.index;
    const DeviceProgress progress = one.progress;
    const std::string& check = progress.check;
    if (progress.finished) continue;
    if (!progress.running) {
      fold(report, {report.seconds, device,
                    event::Found{no_end_finding(report, "The log ends with no check running.")}});
      continue;
    }
    const std::string in_case = progress.current_case ? ", in case " + progress.current_case->name : "";
    const std::string reason = "it was running when the log ended" + in_case;
    fold(report, {report.seconds, device,
                  event::CheckFinished{.check = check,
                                       .status = Status::error,
                                       .reason = reason,
                                       .finding = no_end_finding(report, reason),
                                       .complete = false}});
    places.push_back(fmt::format("{} on device {}{}", check, device, in_case));
  }
  // First, so that it leads the findings of its weight.
  report.findings.insert(
      report.findings.begin(),
      no_end_finding(report, fmt::format("The run did not finish. Its log stops {}, after {}.",
                                         places.empty() ? "outside any check" : "in " + join(places, " and "),
                                         format_time(report.seconds))));
  if (run.damage) report.notes.push_back(*run.damage);
  bring_up_to_date(report, traits_of_);
  report.plan.is_watch ? conclude_watch(report) : conclude(report);
}

void LogReader::close_run() {
  constexpr std::size_t most_named = 8;
  ++runs_;
  if (!run_->ended) conclude_without_end(*run_);
  if (each_run_) each_run_(run_->report, runs_);
  const Verdict verdict = run_->report.verdict;
  if (verdict != Verdict::pass) {
    not_passed_[runs_] = !run_->ended               ? "has no end"
                         : verdict == Verdict::fail ? "failed"
                                                    : "was inconclusive";
    if (not_passed_.size() > most_named) not_passed_.erase(not_passed_.begin());
  }
  if (wanted_.value_or(runs_) == runs_) chosen_ = std::move(run_->report);
  run_.reset();
}

Report LogReader::finish() {
  read_line(std::exchange(line_, {}));
  if (run_) close_run();
  if (!chosen_) throw FormatError(fmt::format("the log holds only {}", format_count(runs_, "run")));
  if (runs_ > 1) {
    const std::uint64_t shown = wanted_.value_or(runs_);
    std::string note = fmt::format("This is run {} of {} in the log; --run N shows another.", shown, runs_);
    for (const auto& [number, how] : not_passed_) {
      if (number != shown) note += fmt::format(" Run {} {}.", number, how);
    }
    chosen_->notes.push_back(note);
  }
  return std::move(*chosen_);
}

}  // namespace gpuvet
