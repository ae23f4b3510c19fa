#include "search/narrowing.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/text.hpp"
#include "search/sequences.hpp"

namespace gpuvet::search {
namespace {

constexpr std::uint32_t replays = 200;

// The results that differ from their teams' in a stretch of steps.
class Collector {
 public:
  Collector(Launcher& launcher, const Suspect& suspect) : launcher_(launcher), suspect_(suspect) {}

  // A fault that follows the data is found by dividing the steps. One that comes and goes is gone by the next
  // look, so then every result is read as it comes.
  void collect() {
    if (suspect_.folds) divide(suspect_.first_step, suspect_.steps);
    if (!wrong.empty()) return;
    steps_seen = 0;
    for (std::uint32_t done = 0; !is_over();
         done = done + most_parts() < suspect_.steps ? done + most_parts() : 0) {
      divide(suspect_.first_step + done, std::min(most_parts(), suspect_.steps - done));
      if (!wrong.empty() && steps_seen >= suspect_.steps) break;
    }
  }

  std::vector<Sighting> wrong;
  std::vector<Sighting> ordinary;
  std::uint64_t steps_seen = 0;

 private:
  [[nodiscard]] std::uint32_t most_parts() const { return launcher_.target().most_words / words_; }
  // However slow the device is, there is time to get down to single steps.
  [[nodiscard]] bool is_over() const {
    return wrong.size() >= 512 || (launches_ >= 16 && monotonic_now() > end_);
  }

  void divide(std::uint32_t first_step, std::uint32_t steps) {
    if (steps == 0 || is_over()) return;
    const auto each = static_cast<std::uint32_t>(divide_up(steps, most_parts()));
    const std::uint32_t parts = steps / each;
    ++launches_;
    launcher_.launch(*suspect_.built, {.first_step = first_step,
                                       .steps = each,
                                       .parts = parts,
                                       .first_word = first_word_,
                                       .words = words_,
                                       .circumstances = suspect_.circumstances});
    std::set<std::uint32_t> disputed;
    if (!launcher_.teams_agree()) {
      const Digests digests = launcher_.read_digests();
      const std::vector<Dissent> dissents = digests.dissents();
      if (each == 1) keep(digests, dissents);
      for (std::size_t index = 0; each > 1 && index < dissents.size(); ++index)
        disputed.insert(dissents[index].item.part);
    }
    for (std::uint32_t part = 0; part < parts && (each == 1 || !is_over()); ++part) {
      if (disputed.contains(part)) {
        divide(first_step + part * each, each);
      } else {
        steps_seen += each;
      }
    }
    divide(first_step + parts * each, steps - parts * each);
  }

  [[nodiscard]] Sighting sighting(const Digests& digests, const Item& item,
                                  std::uint32_t majority_team) const {
    return {launcher_.target().first_entry(digests.window.first_step + item.part) + item.stream,
            item.stream % suspect_.built->batch.block,
            digests.lane_of(item),
            digests.of({majority_team, item.part, item.stream}, first_word_, words_),
            digests.of(item, first_word_, words_),
            item,
            digests.warp_slot_of(item)};
  }

  void keep(const Digests& digests, const std::vector<Dissent>& dissents) {
    std::set<std::array<std::uint32_t, 3>> seen;  // a result may have several wrong words
    for (const auto& [item, word, majority_team] : dissents) {
      if (seen.size() < 65536 && seen.insert({item.team, item.part, item.stream}).second) {
        wrong.push_back(sighting(digests, item, majority_team));
      }
    }
    for (std::uint32_t stream = 0; stream < launcher_.target().span() && ordinary.size() < 4096; ++stream) {
      if (digests.searches(stream))
        ordinary.push_back(sighting(digests, {0, digests.window.parts - 1, stream}, 0));
    }
  }

  Launcher& launcher_;
  const Suspect& suspect_;
  std::uint32_t first_word_ = suspect_.built->batch.first_word(suspect_.place);
  std::uint32_t words_ = suspect_.form().result.words();
  Seconds end_ = monotonic_now() + Seconds(0.5);
  int launches_ = 0;
};

std::string hexadecimal(const NumberType& type, const Result& words) {
  std::vector<std::string> registers;
  const NumberType one{.bits = type.bits == 64 ? 64 : std::min(type.total_bits(), 32)};
  for (int index = 0; index < type.registers(); ++index) {
    const std::uint64_t bits = one.bits == 64 ? number_in(one, words, index) : words.at(index);
    registers.push_back(fmt::format("0x{:0{}x}", bits, (one.bits + 3) / 4));
  }
  return join(registers, " ");
}

bool has_nan(const NumberType& type, const Result& result) {
  for (int index = 0; type.is_real() && index < type.count; ++index) {
    if (std::isnan(type.decode(number_in(type, result, index)))) return true;
  }
  return false;
}

// Gives every lane of every unit the operands of one sighting.
class Replayer {
 public:
  Replayer(Launcher& launcher, const Suspect& suspect, const OperandTable& table, const Sighting& seen)
      : launcher_(launcher),
        suspect_(suspect),
        replay_{block_of(table, seen.entry - seen.position, suspect.built->batch.block),
                {},
                seen.position,
                {},
                suspect.circumstances},
        where_(seen.where),
        actual_(seen.actual) {}

  // The right result is the commonest one that the host accepts, so that bad units cannot outvote good ones.
  // Returns whether all lanes gave one wrong result.
  bool settle() {
    launcher_.load(replay_.entries);
    replay_.operands = suspect_.built->batch.is_sequence() ? fed_operands() : replay_.entries;
    std::map<Result, std::uint64_t> counts;
    launch(1, replay_.circumstances, {},
           [&](const Digests& /*digests*/, const Item& /*item*/, const Result& result) { ++counts[result]; });
    const std::vector<Expected> expected =
        expect({form_, replay_.operands, replay_.position, replay_.position, &launcher_.target().device});
    replay_.right = nearest_result(form_.result, expected);
    std::uint64_t most = 0;
    for (const auto& [result, count] : counts) {
      if (count <= most || !accepts(form_.result, expected, result)) continue;
      replay_.right = result;
      most = count;
    }
    return counts.size() == 1 && most == 0;
  }

  void repeat(std::uint32_t times) {
    wrong_ = replay(times, replay_.circumstances);
    done_ = times;
    if (wrong_.empty()) return;
    if (!wrong_.contains(where_)) where_ = wrong_.begin()->first;
    actual_ = wrong_.at(where_).result;
  }

  // Takes away one circumstance after another, and keeps those without which the lane is right. The fault may
  // also have stopped by itself meanwhile, so it must then come once more.
  void find_needs() {
    if (replay_.circumstances.all.empty() || !repeats_often(wrong_)) return;
    Circumstances needed = replay_.circumstances;
    for (const Circumstance one : replay_.circumstances.all) {
      Circumstances fewer = needed;
      fewer.all.erase(one);
      if (replay(replays, fewer).contains(where_)) needed = fewer;
    }
    if (!needed.all.empty() && repeats_often(replay(replays, needed)))
      needs_.assign(needed.all.begin(), needed.all.end());
  }

  // Nothing where the sighting was the right result after all, and no lane was wrong again.
  [[nodiscard]] std::optional<Narrowed> outcome() const {
    if (actual_ == replay_.right) return std::nullopt;
    const auto word = std::ranges::mismatch(replay_.right, actual_);
    Narrowed narrowed{{.name = form_.name, .example = example(), .needs = needs_},
                      replay_,
                      {.expected = {*word.in1}, .actual = {*word.in2}}};
    for (const auto& [where, lane] : wrong_) narrowed.form.lanes.push_back({where, lane.replays.size()});
    // A form of four warps has the example's operands in only one of them, which leaves too few slots.
    const bool tries_all_slots = suspect_.built->batch.block <= launcher_.target().warp;
    if (tries_all_slots && repeats_often(wrong_) && wrong_.at(where_).slots.size() == 1)
      narrowed.form.warp_slot = *wrong_.at(where_).slots.begin();
    return narrowed;
  }

 private:
  struct Wrong {
    std::set<std::uint32_t> replays;
    std::set<std::uint32_t> slots;
    Result result;
  };
  using WrongLanes = std::map<Lane, Wrong>;

  // As most teams have them.
  OperandTable fed_operands() {
    const Batch& batch = suspect_.built->batch;
    launcher_.launch(*suspect_.built, {.advance = 0, .words = batch.words(), .stream_mask = batch.block - 1});
    const Digests digests = launcher_.read_digests();
    return with_results_fed(
        replay_.entries, batch, suspect_.place, [&](std::uint32_t word, std::uint32_t position) {
          const auto in_team = [&](std::size_t team) {
            return digests.of({static_cast<std::uint32_t>(team), 0, position}, word, 1).front();
          };
          return in_team(majority_among(digests.teams, in_team));
        });
  }

  // So often that none in as many replays, or all in one warp slot, would be no chance.
  [[nodiscard]] bool repeats_often(const WrongLanes& wrong) const {
    return wrong.contains(where_) && wrong.at(where_).replays.size() >= 20;
  }

  WrongLanes replay(std::uint32_t times, const Circumstances& circumstances) {
    WrongLanes wrong;
    for (std::uint32_t done = 0; done < times; done += window_.parts) {
      launch(std::min(launcher_.target().most_words / window_.words, times - done), circumstances,
             replay_.right, [&](const Digests& digests, const Item& item, const Result& result) {
               Wrong& lane = wrong[digests.lane_of(item)];
               lane.replays.insert(done + item.part);
               if (const std::optional<std::uint32_t> slot = digests.warp_slot_of(item))
                 lane.slots.insert(*slot);
               lane.result = result;
             });
      for (const std::uint32_t unit : launcher_.units()) units_.insert(unit);
    }
    return wrong;
  }

  // Calls `found` for each result at the sighting's position that differs from `usual`.
  void launch(std::uint32_t parts, const Circumstances& circumstances, const Result& usual,
              const std::function<void(const Digests&, const Item&, const Result&)>& found) {
    window_.parts = parts;
    window_.circumstances = circumstances;
    launcher_.launch(*suspect_.built, window_);
    const Digests digests = launcher_.read_digests();
    digests.each_other_than(usual, replay_.position,
                            [&](const Item& item, const Result& result) { found(digests, item, result); });
  }

  [[nodiscard]] WrongResult example() const {
    std::set<std::uint32_t> right_units = units_;
    for (const auto& [where, lane] : wrong_) right_units.erase(where.unit.value_or(0));
    right_units.erase(where_.unit.value_or(0));
    WrongResult example{.where = where_,
                        .expected = hexadecimal(form_.result, replay_.right),
                        .actual = hexadecimal(form_.result, actual_),
                        .is_nan = has_nan(form_.result, actual_) && !has_nan(form_.result, replay_.right),
                        .replays = done_,
                        .wrong_replays = wrong_.empty() ? 0 : wrong_.at(where_).replays.size(),
                        .right_units = right_units.size()};
    for (std::size_t which = 0; which < form_.operands.size(); ++which) {
      const NumberType& type = form_.operands[which];
      std::vector<Expected> numbers;
      numbers.reserve(static_cast<std::size_t>(type.count));
      for (int index = 0; index < type.count; ++index) {
        numbers.push_back({.bits = replay_.operands.number(which, replay_.position, type, index)});
      }
      example.operands.push_back(hexadecimal(type, nearest_result(type, numbers)));
    }
    return example;
  }

  Launcher& launcher_;
  const Suspect& suspect_;
  const Form& form_ = suspect_.form();
  Window window_{.advance = 0,
                 .first_word = suspect_.built->batch.first_word(suspect_.place),
                 .words = static_cast<std::uint32_t>(form_.result.words()),
                 .stream_mask = suspect_.built->batch.block - 1};
  Replay replay_;
  Lane where_;
  Result actual_;
  std::uint32_t done_ = 0;
  WrongLanes wrong_;
  std::vector<Circumstance> needs_;
  std::set<std::uint32_t> units_;
};

// So many that they would not all fall in one warp slot by chance.
bool has_many_entries(const std::vector<Sighting>& sightings) {
  std::set<std::size_t> entries;
  for (const Sighting& seen : sightings) entries.insert(seen.entry);
  return entries.size() >= 20;
}

// Those of the lane that has the most.
std::vector<Sighting> of_worst_lane(std::vector<Sighting> sightings) {
  std::map<Lane, std::size_t> counts;
  for (const Sighting& seen : sightings) ++counts[seen.where];
  const auto worst = std::ranges::max_element(counts, {}, [](const auto& lane) { return lane.second; });
  std::erase_if(sightings, [&](const Sighting& seen) { return seen.where != worst->first; });
  return sightings;
}

}  // namespace

std::optional<Narrowed> narrow(Launcher& launcher, const Suspect& suspect, const OperandTable& table) {
  const Target& target = launcher.target();
  Collector collector(launcher, suspect);
  if (suspect.steps > 0) {
    launcher.load(table);
    collector.collect();
  }
  const std::vector<Sighting> worst = of_worst_lane(collector.wrong);
  if (worst.empty() && !suspect.sighting) return std::nullopt;

  Replayer replayer(launcher, suspect, table, worst.empty() ? *suspect.sighting : worst.front());
  const bool everywhere = replayer.settle();
  replayer.repeat(everywhere ? 1 : replays);
  replayer.find_needs();
  std::optional<Narrowed> narrowed = replayer.outcome();
  if (!narrowed) return std::nullopt;
  narrowed->form.everywhere = everywhere;
  if (!worst.empty()) {
    // Where the units are not named, each lane's results come from all of them.
    const double teams = worst.front().where.unit ? 1 : target.teams;
    const double items = suspect.circumstances.searching_seats(target.seats) * target.group_size;
    const double results = teams * static_cast<double>(collector.steps_seen) * items / target.lanes;
    narrowed->form.rate = std::min(1.0, static_cast<double>(worst.size()) / results);
    const auto is_in_first_slot = [&](const Sighting& seen) {
      return seen.warp_slot == worst.front().warp_slot;
    };
    const bool is_examples_lane = narrowed->form.example.value().where == worst.front().where;
    if (is_examples_lane && has_many_entries(worst) && std::ranges::all_of(worst, is_in_first_slot))
      narrowed->form.warp_slot = worst.front().warp_slot;
    narrowed->form.band = find_band(suspect, table, worst, collector.ordinary);
  }
  return narrowed;
}

}  // namespace gpuvet::search
