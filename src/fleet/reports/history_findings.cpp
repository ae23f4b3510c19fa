// What only several reports of a card or a slot can show.
#include <fmt/format.h>

#include <set>

#include "analysis/causes.hpp"
#include "analysis/verdict.hpp"
#include "base/text.hpp"
#include "fleet/reports/history.hpp"
#include "os/system.hpp"

namespace gpuvet::fleet {
namespace {

constexpr Cause growing_damage{"growing-damage", Severity::warning, Action::retest,
                               "Run --level standard, and replace the card if the count keeps rising."};
constexpr Cause declining{
    "declining", Severity::warning, Action::retest,
    "Look at the card's clocks, power limit and cooling, and at what else changed then."};
constexpr Cause running_hotter{
    "running-hotter", Severity::warning, Action::check_cooling,
    "Check the card's fans, heat sink and airflow, and the temperature of the room."};
constexpr Cause intermittent{
    "intermittent-fault", Severity::warning, Action::retest,
    "Unless the card was repaired, run --level thorough, and replace it if it fails again."};
constexpr Cause standing_failure{"standing-failure", Severity::fail, Action::retest,
                                 "Follow the advice in that report."};
constexpr Cause slot_fault{
    "slot-fault", Severity::warning, Action::reseat,
    "Check that slot, its riser, its power and its cooling. Do not return the cards for this."};

// Fewer are normal in a card's life.
constexpr double many_new_corrected_errors = 10'000;

Finding as_grounds_for_return(Finding finding) {
  finding.severity = Severity::fail;
  finding.action = Action::replace;
  finding.next_step = "Take the card out of service, and return it with this history.";
  return finding;
}

void judge_count(const Series& series, std::vector<Finding>& findings) {
  const auto& points = series.points;
  const double growth = points.back().second - points.front().second;
  if (growth < (series.name == "corrected_errors" ? many_new_corrected_errors : 1)) return;
  std::uint64_t rises = 0;
  for (std::size_t index = 1; index < points.size(); ++index) {
    if (points[index].second > points[index - 1].second) ++rises;
  }
  const Finding finding = make_finding(
      growing_damage,
      fmt::format("{} rose from {:.0f} to {:.0f}, in {} between {} and {}.", series_label(series),
                  points.front().second, points.back().second, format_count(rises, "step"),
                  date_text(points.front().first), date_text(points.back().first)));
  // One bad cell can give two steps: the error, and another before the reset that retires it.
  findings.push_back(series.name == "uncorrectable_errors" && rises >= 3 ? as_grounds_for_return(finding)
                                                                         : finding);
}

// Compares the medians of the first and the last third. With more points, a smaller change is sure.
void judge_figure(const Series& series, std::vector<Finding>& findings) {
  const std::vector<double> values = transformed(series.points, &std::pair<Seconds, double>::second);
  if (values.size() < 2 || series.name == link_figure) return;
  const auto third = std::clamp<std::ptrdiff_t>(std::ssize(values) / 3, 1, 9);
  const double before = median_of({values.begin(), values.begin() + third});
  const double after = median_of({values.end() - third, values.end()});
  const bool is_heat = series.name == heat_figure;
  // Arithmetic follows the clock, and so the temperature of the room.
  const double allowance = third < 2 ? 0.10 : series.name == memory_figure ? 0.04 : 0.07;
  if (is_heat ? after < before + 10 : after > before * (1 - allowance)) return;
  findings.push_back(make_finding(
      is_heat ? running_hotter : declining,
      fmt::format("{} {} from {} to {} under like load, between {} and {}.", series_label(series),
                  is_heat ? "rose" : "fell", series_text(series, before), series_text(series, after),
                  date_text(series.points.front().first), date_text(series.points.back().first))));
}

// A pass says nothing of a failure unless it tried what had failed, at least as hard.
bool clears(const Snapshot& later, const Snapshot& failure) {
  if (later.state > State::warning) return false;
  if (failure.failed.none()) return failure.is_status || !later.is_status;
  return later.level >= failure.level && (failure.failed & ~later.passed).none();
}

// The kinds of trouble that a slot can cause.
std::vector<std::string> troubles_of(const Snapshot& snapshot) {
  static constexpr std::array of_slots{cause::narrow_link,      cause::slow_link,  cause::link_replays,
                                       cause::link_errors,      cause::overheated, cause::thermal_slowdown,
                                       cause::hardware_slowdown};
  std::vector<std::string> troubles;
  if (snapshot.is_faulty) troubles.emplace_back("failures");
  for (const std::string& code : snapshot.codes) {
    if (std::ranges::find(of_slots, code, &Cause::code) != of_slots.end()) troubles.push_back(code);
  }
  return troubles;
}

bool is_free_of(const Snapshot& later, const Snapshot& troubled, const std::string& trouble) {
  return clears(later, troubled) && !any_glob_matches(troubles_of(later), trouble);
}

std::string short_name_of(const Life& life) {
  return !life.serial.empty() ? life.serial : !life.uuid.empty() ? life.uuid : life.name;
}

// Returns the places whose failures are not their cards'.
std::set<std::string> judge_slots(History& history) {
  struct Suspicion {
    std::set<const Life*> cards;
    const Life* sound_elsewhere = nullptr;
    const Snapshot* latest = nullptr;
  };
  std::map<std::string, std::map<std::string, Suspicion>> places;  // and kinds of trouble
  for (const Life& life : history.lives) {
    for (const Snapshot& snapshot : life.snapshots) {
      for (const std::string& trouble : troubles_of(snapshot)) {
        Suspicion& suspicion = places[snapshot.place()][trouble];
        suspicion.cards.insert(&life);
        if (suspicion.latest == nullptr || snapshot.time > suspicion.latest->time)
          suspicion.latest = &snapshot;
        // A pass before the trouble would fit a card that has gone bad since.
        const bool was_cured = std::any_of(&snapshot, &life.snapshots.back() + 1, [&](const Snapshot& later) {
          return later.place() != snapshot.place() && is_free_of(later, snapshot, trouble);
        });
        if (was_cured) suspicion.sound_elsewhere = &life;
      }
    }
  }
  std::set<std::pair<std::string, std::string>> mended;
  for (const Life& life : history.lives) {
    for (const Snapshot& snapshot : life.snapshots) {
      const auto place = places.find(snapshot.place());
      if (place == places.end()) continue;
      for (const auto& [trouble, suspicion] : place->second) {
        if (snapshot.time > suspicion.latest->time && is_free_of(snapshot, *suspicion.latest, trouble))
          mended.emplace(place->first, trouble);
      }
    }
  }
  std::set<std::string> failing;
  for (const auto& [place, troubles] : places) {
    for (const auto& [trouble, suspicion] : troubles) {
      if (suspicion.cards.size() < 2 || suspicion.sound_elsewhere == nullptr) continue;
      const bool is_mended = mended.contains({place, trouble});
      Finding& finding = history.findings.emplace_back(make_finding(
          slot_fault,
          fmt::format("{} had {} at {}, last on {}, and {} was then sound in another slot.{}",
                      format_count(suspicion.cards.size(), "card"), trouble, place,
                      date_text(suspicion.latest->time), short_name_of(*suspicion.sound_elsewhere),
                      is_mended ? " A later run there was free of it." : ""),
          place));
      if (trouble != "failures") continue;
      failing.insert(place);
      if (!is_mended) finding.severity = Severity::fail;
    }
  }
  return failing;
}

void judge_failures(Life& life, const std::set<std::string>& failing_places) {
  const Snapshot* standing = nullptr;
  std::vector<Seconds> spells;  // when each fault of the card's own began
  bool is_in_spell = false;
  bool passed_first = false;
  for (const Snapshot& snapshot : life.snapshots) {
    if (snapshot.state == State::fail) {
      const bool is_own = snapshot.is_faulty && !failing_places.contains(snapshot.place());
      if (is_own && !std::exchange(is_in_spell, true)) spells.push_back(snapshot.time);
      // A lighter failure does not make a heavier one easier to clear.
      if (standing == nullptr ||
          (snapshot.level >= standing->level && (snapshot.failed.any() || standing->failed.none())))
        standing = &snapshot;
    } else if (standing != nullptr && clears(snapshot, *standing)) {
      standing = nullptr;
      is_in_spell = false;
    } else if (spells.empty() && snapshot.state <= State::warning && !snapshot.is_status) {
      passed_first = true;
    }
  }
  if (standing != nullptr) {
    Finding& finding = life.findings.emplace_back(
        make_finding(standing_failure,
                     fmt::format("It failed on {}, and has not passed the same checks since. {} ({})",
                                 date_text(standing->time), standing->heaviest.message, standing->file)));
    finding.action = standing->heaviest.action.value_or(Action::retest);
    if (standing->is_faulty && failing_places.contains(standing->place())) {
      finding.action = Action::reseat;
      finding.next_step = "Its slot is the suspect, so test it in another.";
    }
  }
  // A failure and then a pass is what a repair looks like.
  if (spells.size() == 1 && passed_first && !is_in_spell) {
    life.findings.push_back(make_finding(
        intermittent,
        fmt::format("It failed on {}, and passed before and after.", date_text(spells.front()))));
  } else if (spells.size() > 1) {
    life.findings.push_back(as_grounds_for_return(
        make_finding(intermittent, fmt::format("A fault came {} between {} and {}, with passes in between.",
                                               format_count(spells.size(), "time"), date_text(spells.front()),
                                               date_text(spells.back())))));
  }
}

void judge_life(Life& life, const std::set<std::string>& failing_places) {
  trace_life(life);
  judge_failures(life, failing_places);
  for (const Series& series : life.series)
    (series.is_count ? judge_count : judge_figure)(series, life.findings);
  heaviest_first(life.findings);
  const State of_findings = life.findings.empty()                        ? State::pass
                            : verdict_of(life.findings) == Verdict::fail ? State::fail
                                                                         : State::warning;
  life.state = std::max(life.snapshots.back().state, of_findings);
}

// Partitions of one card share a slot at the same time.
void mark_removed(std::vector<Life>& lives) {
  std::map<std::string, Seconds> latest_arrival;
  for (const Life& life : lives) {
    std::set<std::string> seen;
    for (const Snapshot& snapshot : life.snapshots) {
      if (seen.insert(snapshot.place()).second)
        latest_arrival[snapshot.place()] = std::max(latest_arrival[snapshot.place()], snapshot.time);
    }
  }
  for (Life& life : lives) {
    const Snapshot& last = life.snapshots.back();
    const bool is_known = (!life.serial.empty() || !life.uuid.empty()) && !last.slot.starts_with("device");
    life.is_removed = is_known && latest_arrival[last.place()] > last.time;
  }
}

bool is_wanted(const Life& life, const std::vector<std::string>& globs) {
  const auto matches = [&](const std::string& name) {
    return !name.empty() && any_glob_matches(globs, to_lower(name));
  };
  return matches(life.serial) || matches(life.uuid) || matches("gpu-" + life.uuid) ||
         std::ranges::any_of(life.snapshots, matches, &Snapshot::host);
}

void keep_wanted(History& history, const std::vector<std::string>& globs) {
  std::erase_if(history.lives, [&](const Life& life) { return !is_wanted(life, globs); });
  if (history.lives.empty()) throw UsageError("--card: no card has such a serial, UUID or host");
  std::set<std::string> places;
  for (const Life& life : history.lives) {
    for (const Snapshot& snapshot : life.snapshots) places.insert(snapshot.place());
  }
  std::erase_if(history.findings, [&](const Finding& finding) {
    return finding.code == slot_fault.code && !places.contains(finding.subject);
  });
}

}  // namespace

void judge_history(History& history, const std::vector<std::string>& wanted) {
  std::vector<Life>& lives = history.lives;
  std::ranges::sort(lives, [](const Life& one, const Life& other) {
    const auto name = [](const Life& life) {
      return life.snapshots.back().place() + life.serial + life.uuid + life.name;
    };
    return os::is_naturally_before(name(one), name(other));
  });
  const std::set<std::string> failing_places = judge_slots(history);
  mark_removed(lives);
  if (!wanted.empty())
    keep_wanted(history, transformed(wanted, [](const std::string& glob) { return to_lower(glob); }));
  heaviest_first(history.findings);
  history.verdict =
      std::max(verdict_of(history.findings), lives.empty() ? Verdict::inconclusive : Verdict::pass);
  for (Life& life : lives) {
    judge_life(life, failing_places);
    if (life.is_removed || life.state <= State::warning) continue;
    history.verdict =
        std::max(history.verdict, life.state == State::fail ? Verdict::fail : Verdict::inconclusive);
  }
  std::ranges::stable_sort(lives, std::greater(),
                           [](const Life& life) { return std::pair(!life.is_removed, life.state); });
}

}  // namespace gpuvet::fleet
