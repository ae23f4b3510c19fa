// From a card's snapshots to its series and changes.
#include <fmt/format.h>

#include "fleet/reports/compare.hpp"
#include "fleet/reports/history.hpp"

namespace gpuvet::fleet {
namespace {

// Adds up what a counter rose by. One that is lower than before was reset, and has counted from zero since.
class RisingTotal {
 public:
  void add(const Counter& counter) {
    total_ += counter.first - (counter.first >= last_ ? last_ : 0) + counter.rise;
    last_ = counter.last;
  }
  void raise_to(std::uint64_t total) { total_ = std::max(total_, total); }
  [[nodiscard]] std::uint64_t total() const { return total_; }

 private:
  std::uint64_t total_ = 0;
  std::uint64_t last_ = 0;
};

// Older reports and AMD's cards have only the count since the driver was loaded. When a count for life first
// comes, what it adds is of unknown age, so the earlier points are raised by that much.
Series count_series(const Life& life, const char* name, std::optional<Counter> Snapshot::*since_load,
                    std::optional<std::uint64_t> Snapshot::*for_life) {
  Series series{name, true};
  RisingTotal loaded;
  RisingTotal lifelong;
  bool had_lifelong = false;
  double total = 0;
  for (const Snapshot& snapshot : life.snapshots) {
    const std::optional<Counter> counter = since_load != nullptr ? snapshot.*since_load : std::nullopt;
    const std::optional<std::uint64_t> count = snapshot.*for_life;
    if (!counter && !count) continue;
    const std::uint64_t loaded_before = loaded.total();
    if (counter) loaded.add(*counter);
    total += static_cast<double>(loaded.total() - loaded_before);
    if (count) {
      lifelong.add({*count, *count});
      const double more = std::max(0.0, static_cast<double>(lifelong.total()) - total);
      if (!std::exchange(had_lifelong, true)) {
        for (auto& point : series.points) point.second += more;
        // Errors that the count for life lacks were before it was last cleared.
        lifelong.raise_to(static_cast<std::uint64_t>(total));
      }
      total += more;
    }
    series.points.emplace_back(snapshot.time, total);
  }
  return series;
}

// Heat and the link belong to the slot as much as to the card.
std::string conditions_of(const Snapshot& snapshot, const std::string& figure) {
  return snapshot.conditions + (figure == heat_figure || figure == link_figure ? " " + snapshot.place() : "");
}

// For each figure, under the latest conditions that came twice.
void add_figure_series(Life& life) {
  std::map<std::string, std::map<std::string, Series>> figures;
  for (const Snapshot& snapshot : life.snapshots) {
    for (const Figure& figure : snapshot.figures) {
      Series& series = figures[figure.name]
                           .try_emplace(conditions_of(snapshot, figure.name), Series{figure.name})
                           .first->second;
      series.points.emplace_back(snapshot.time, figure.value);
    }
  }
  for (const auto& [name, by_conditions] : figures) {
    const auto best = std::ranges::max_element(by_conditions, {}, [](const auto& one) {
      return std::pair(one.second.points.size() > 1, one.second.points.back().first);
    });
    life.series.push_back(best->second);
  }
}

}  // namespace

std::string date_text(Seconds time) { return utc_text(time).substr(0, 10); }

std::vector<std::pair<std::string, std::string>> facts_of(const Snapshot& snapshot) {
  // A status that passes says less than the test before it.
  const bool has_verdict = !snapshot.is_status || snapshot.state != State::pass;
  const std::string code = snapshot.heaviest.code.empty() ? "" : fmt::format(" ({})", snapshot.heaviest.code);
  return {{"Verdict", has_verdict ? std::string(name_of(snapshot.state)) + code : ""},
          {"Place", snapshot.place()},
          {"Driver", snapshot.driver},
          {"VBIOS", snapshot.vbios},
          {"Link", snapshot.link}};
}

void trace_life(Life& life) {
  std::map<std::string, std::string> known;
  for (const Snapshot& snapshot : life.snapshots) {
    for (const auto& [what, text] : facts_of(snapshot)) {
      if (text.empty()) continue;
      const std::string before = std::exchange(known[what], text);
      if (!before.empty() && before != text) life.changes.push_back({snapshot.time, what, before, text});
    }
  }
  life.series = {
      count_series(life, "uncorrectable_errors", &Snapshot::uncorrectable, &Snapshot::life_uncorrectable),
      count_series(life, "corrected_errors", &Snapshot::corrected, &Snapshot::life_corrected),
      count_series(life, "remapped_rows", nullptr, &Snapshot::remapped_rows),
      count_series(life, "retired_pages", nullptr, &Snapshot::retired_pages)};
  std::erase_if(life.series, [](const Series& series) { return series.points.empty(); });
  add_figure_series(life);
}

std::string series_label(const Series& series) {
  if (series.name == heat_figure) return "Peak temperature";
  if (!series.is_count) return figure_label(series.name) + " rate";
  std::string label = series.name;
  std::ranges::replace(label, '_', ' ');
  label.front() = static_cast<char>(std::toupper(label.front()));
  return label;
}

std::string series_text(const Series& series, double value) {
  return series.is_count ? fmt::format("{:.0f}", value) : figure_text(series.name, value);
}

}  // namespace gpuvet::fleet
