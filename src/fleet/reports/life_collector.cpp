#include "fleet/reports/life_collector.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "analysis/causes.hpp"
#include "base/text.hpp"
#include "checks/catalog.hpp"
#include "fleet/reports/summary.hpp"
#include "output/plain.hpp"
#include "serialize/json.hpp"

namespace gpuvet::fleet {
namespace {

// For all cards together, unless that would leave each fewer than the next.
constexpr std::size_t most_snapshots = 65'536;
constexpr std::size_t fewest_snapshots = 8;

// Some drivers make one of a PCI address and zeros, which every machine of that build shares.
bool is_unique_uuid(const std::string& uuid) { return !uuid.empty() && std::ranges::count(uuid, '0') < 12; }

bool is_real_serial(const std::string& serial) {
  return serial.find_first_of("123456789") != std::string::npos;
}

bool blames_card(const Finding& finding) {
  static constexpr std::array others{cause::api_deviation, cause::compiler, cause::image_speedup_missed,
                                     cause::below_floor};
  return finding.severity == Severity::fail && finding.action != Action::change_driver &&
         std::ranges::find(others, finding.code, &Cause::code) == others.end();
}

CheckSet checks_that(const DeviceReport& device, bool (*holds)(const CheckResult&)) {
  static const auto places = [] {
    std::unordered_map<std::string, std::size_t> by_name;
    for (const Check& check : all_checks()) by_name.try_emplace(check.name, by_name.size());
    return by_name;
  }();
  CheckSet set;
  for (const CheckResult& check : device.checks) {
    if (const auto found = places.find(check.name); found != places.end() && holds(check))
      set.set(found->second);
  }
  return set;
}

Snapshot snapshot_of(Entry entry, const DeviceReport& device, const Plan& plan) {
  Card& card = entry.card.value();
  const Health& health = device.health;
  std::erase_if(card.figures,
                [](const Figure& figure) { return figure.name == near_link_figure; });  // it has the link's
  return {
      .time = entry.time,
      .file = std::move(entry.file),
      .host = to_lower(entry.host),
      .slot = card.pci.empty() ? fmt::format("device {}", card.index) : card.pci,
      .state = entry.state,
      .level = plan.level,
      .is_status = entry.is_status,
      .is_faulty = std::ranges::any_of(device.findings, blames_card),
      .codes = transformed(device.findings, &Finding::code),
      .heaviest = entry.state > State::pass && !entry.remarks.empty() ? entry.remarks.front() : Remark{},
      .passed = checks_that(
          device, [](const CheckResult& check) { return check.status == Status::pass && check.passes > 0; }),
      .failed = checks_that(device, [](const CheckResult& check) { return check.status >= Status::fail; }),
      .driver = std::move(card.driver),
      .vbios = std::move(card.vbios),
      .link = std::move(card.link),
      .conditions = std::move(card.conditions),
      .figures = std::move(card.figures),
      .corrected = health.ecc_corrected,
      .uncorrectable = health.ecc_uncorrectable,
      .life_corrected = health.damage.life_corrected,
      .life_uncorrectable = health.damage.life_uncorrectable,
      .remapped_rows = health.remapped_rows ? std::optional(health.remapped_rows->last) : std::nullopt,
      .retired_pages = health.damage.retired_pages};
}

// Within one second the order is unknown, and the worse counts as the later.
void sort_snapshots(std::vector<Snapshot>& snapshots) {
  std::ranges::sort(snapshots, [](const Snapshot& one, const Snapshot& other) {
    return std::tie(one.time, one.state, one.file) < std::tie(other.time, other.state, other.file);
  });
}

}  // namespace

void LifeCollector::add(const Report& report, const std::string& file) {
  if (output::start_time(report) == Seconds(0)) throw FormatError("it does not say when its run began");
  std::vector<Entry> entries = summarise(report, file);
  std::string run = fmt::format("{} {} {} {}", report.host.name, report.started, report.plan.seed,
                                static_cast<int>(report.verdict));
  std::multiset<std::string> names;
  for (const Entry& entry : entries) {
    if (!entry.card) continue;
    names.insert({entry.card->serial, entry.card->uuid});
    run += fmt::format(" {} {}", entry.card->index, entry.card->uuid);
  }
  const std::lock_guard lock(mutex_);
  if (!seen_runs_.insert(std::hash<std::string>()(run)).second) return;
  if (report.plan.injection) ++rehearsals_;
  for (std::size_t index = 0; index < report.devices.size(); ++index) {
    if (entries[index].state == State::rehearsal) continue;
    const Card& card = entries[index].card.value();
    Life named{card.name, is_real_serial(card.serial) ? card.serial : "",
               is_unique_uuid(card.uuid) && names.count(card.uuid) == 1 ? card.uuid : ""};
    const bool shares_serial =
        names.count(card.serial) > 1 || report.devices[index].health.properties.is_partition == true;
    if (shares_serial) shared_serials_.insert(named.serial);
    if (shares_serial && named.uuid.empty()) named.serial.clear();
    const std::string by_place =
        fmt::format("{} {} {} {}", to_lower(report.host.name), card.pci,
                    card.pci.empty() || names.count(card.uuid) > 1 ? card.index : 0, card.name);
    const std::string key = !named.uuid.empty()     ? "uuid " + named.uuid
                            : !named.serial.empty() ? "serial " + named.serial + " " + named.name
                                                    : "place " + by_place;
    Gathered& gathered = cards_.try_emplace(key, Gathered{named}).first->second;
    Life& life = gathered.life;
    life.serial = std::max(life.serial, named.serial);
    ++life.runs[entries[index].state];
    life.snapshots.push_back(snapshot_of(std::move(entries[index]), report.devices[index], report.plan));
    if (life.snapshots.size() >= snapshot_limit_ + snapshot_limit_ / 2) thin(gathered);
  }
  while (cards_.size() * snapshot_limit_ > most_snapshots && snapshot_limit_ > fewest_snapshots) {
    snapshot_limit_ /= 2;
    for (auto& card : cards_) thin(card.second);
  }
}

// Keeps the first snapshot, and in each stretch of time the last of each kind, so that a lone failure stays.
// The stretch doubles until few enough are left, which gives the same snapshots in whatever order they came.
void LifeCollector::thin(Gathered& card) const {
  constexpr Seconds longest_stretch{1e10};
  std::vector<Snapshot>& snapshots = card.life.snapshots;
  sort_snapshots(snapshots);
  const auto keep_one_of_each_kind = [&] {
    std::set<std::tuple<double, State, std::string, Level, bool, bool>> kinds;
    std::vector<Snapshot> kept;
    for (std::size_t index = snapshots.size(); index-- > 0;) {
      Snapshot& snapshot = snapshots[index];
      const bool has_errors = snapshot.uncorrectable && snapshot.uncorrectable->last > 0;
      if (kinds
              .emplace(std::floor(snapshot.time / card.stretch), snapshot.state, snapshot.place(),
                       snapshot.level, snapshot.is_status, has_errors)
              .second ||
          index == 0)
        kept.push_back(std::move(snapshot));
    }
    snapshots.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  };
  if (card.stretch >= Seconds(1)) keep_one_of_each_kind();
  while (snapshots.size() > snapshot_limit_ && card.stretch < longest_stretch) {
    card.stretch *= 2;
    keep_one_of_each_kind();
  }
  snapshots.shrink_to_fit();
}

// Two UUIDs that were in use over the same time are two cards, whatever their serials say.
void LifeCollector::find_repeated_serials() {
  std::unordered_map<std::string, std::vector<std::pair<Seconds, Seconds>>> periods;
  for (const auto& [key, card] : cards_) {
    if (card.life.serial.empty() || card.life.uuid.empty()) continue;
    const auto [first, last] = std::ranges::minmax(transformed(card.life.snapshots, &Snapshot::time));
    periods[card.life.serial].emplace_back(first, last);
  }
  for (auto& [serial, of_uuids] : periods) {
    std::ranges::sort(of_uuids);
    const auto overlap = [](const auto& one, const auto& next) { return next.first <= one.second; };
    if (std::ranges::adjacent_find(of_uuids, overlap) != of_uuids.end()) shared_serials_.insert(serial);
  }
}

// A report may lack the UUID, and a repair may change it.
void LifeCollector::join_by_serial() {
  find_repeated_serials();
  std::unordered_map<std::string, Gathered*> firsts;
  for (auto& [key, card] : cards_) {
    Life& life = card.life;
    if (life.serial.empty() || shared_serials_.contains(life.serial)) continue;
    Gathered& first = *firsts.try_emplace(life.serial + " " + life.name, &card).first->second;
    if (&first == &card) continue;
    const auto latest = [](const Life& one) {
      return std::ranges::max(transformed(one.snapshots, &Snapshot::time));
    };
    if (first.life.uuid.empty() || (!life.uuid.empty() && latest(life) > latest(first.life)))
      first.life.uuid = life.uuid;
    for (const auto& [state, count] : life.runs) first.life.runs[state] += count;
    std::ranges::move(std::exchange(life.snapshots, {}), std::back_inserter(first.life.snapshots));
    first.stretch = std::max(first.stretch, card.stretch);
  }
}

History LifeCollector::finish() {
  join_by_serial();
  History history{.runs = seen_runs_.size() - rehearsals_};
  bool is_thinned = false;
  std::size_t nameless = 0;
  for (auto& [key, card] : cards_) {
    if (card.life.snapshots.empty()) continue;
    thin(card);
    is_thinned = is_thinned || card.stretch >= Seconds(1);
    if (card.life.serial.empty() && card.life.uuid.empty()) ++nameless;
    history.lives.push_back(std::move(card.life));
  }
  if (rehearsals_ > 0)
    history.notes.push_back(fmt::format("Left out: {} with --inject.", format_count(rehearsals_, "run")));
  if (nameless > 0) {
    history.notes.push_back(fmt::format("Followed by the slot, for lack of a serial or a unique UUID: {}.",
                                        format_count(nameless, "card")));
  }
  if (is_thinned) {
    history.notes.push_back(fmt::format(
        "Every run is counted, but trends and changes rest on about {} runs of a card, spread over "
        "its life.",
        snapshot_limit_));
  }
  return history;
}

}  // namespace gpuvet::fleet
