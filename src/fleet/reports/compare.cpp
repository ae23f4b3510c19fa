#include "fleet/reports/compare.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <unordered_map>

namespace gpuvet::fleet {
namespace {

// A figure stands out only beyond both this many spreads and a least gap. Without the gap, the tiny spread
// of a uniform fleet would make an outlier of any card.
constexpr double allowed_spreads = 5;
constexpr double least_rate_gap = 0.06;
constexpr double least_heat_gap = 15;
// A host link's rate can halve with where the host's memory lies.
constexpr double least_link_gap = 0.7;
constexpr double least_near_link_gap = 0.25;
// Between two runs of one card, both of which have noise.
constexpr double own_rate_gap = 0.07;

constexpr double deviations_per_mad = 1.4826;

Distribution distribution_of(std::vector<double>& values) {
  const double median = median_of(values);
  for (double& value : values) value = std::abs(value - median);
  return {values.size(), median, deviations_per_mad * median_of(values)};
}

void flag(Entry& entry, Remark remark, bool strict) {
  if (entry.state <= State::warning || strict) entry.action = std::max(entry.action, remark.action);
  // A card's own failure stays its first remark, but a mere warning gives way.
  const bool leads = entry.state <= State::warning && remark.code.find("stray") == std::string::npos;
  entry.remarks.insert(leads && entry.excess == 0 ? entry.remarks.begin() : entry.remarks.end(),
                       std::move(remark));
  if (entry.state <= State::warning) entry.state = strict ? State::fail : State::warning;
}

struct Expectation {
  Distribution distribution;
  double rate_gap = least_rate_gap;
  std::string_view code_suffix;
  std::string_view whose;
};

void measure(Entry& entry, const Figure& figure, const Expectation& expected, bool strict) {
  const Distribution& distribution = expected.distribution;
  const bool is_heat = figure.name == heat_figure;
  const double off = is_heat ? figure.value - distribution.median : distribution.median - figure.value;
  const double spread = distribution.cards >= fewest_peers ? distribution.spread : 0;
  const bool is_link = figure.name == link_figure || figure.name == near_link_figure;
  const double rate_gap = is_link ? least_near_link_gap : expected.rate_gap;
  const double allowance =
      figure.name == link_figure
          ? least_link_gap * distribution.median
          : std::max(allowed_spreads * spread, is_heat ? least_heat_gap : rate_gap * distribution.median);
  if (off <= allowance) return;
  const std::string gap = is_heat ? fmt::format("{:.0f} C over", off)
                                  : fmt::format("{:.1f}% under", 100 * off / distribution.median);
  flag(entry,
       {fmt::format("{}{}", is_heat ? "hot" : "slow", expected.code_suffix),
        fmt::format("{} {} is {} {} {}.", figure_label(figure.name), figure_text(figure.name, figure.value),
                    gap, expected.whose, figure_text(figure.name, distribution.median)),
        is_heat   ? Action::check_cooling
        : is_link ? Action::reseat
                  : Action::retest},
       strict);
  entry.excess = std::max(entry.excess, off / allowance);
}

const Distribution* find_distribution(const Groups& groups, const Card& card, const Figure& figure) {
  const auto group = groups.find({card.model, card.settings});
  if (group == groups.end()) return nullptr;
  const auto distribution = group->second.distributions.find(figure.name);
  return distribution == group->second.distributions.end() ? nullptr : &distribution->second;
}

// Something in which the cards of one kind should be alike.
struct Likeness {
  std::string Card::*kind;
  std::string Card::*value;
  const char* code;
  const char* label;
  Action action;
};

void find_strays_of(std::vector<Entry>& entries, const Likeness& likeness, bool strict) {
  const auto known = [&](const Entry& entry) {
    return entry.card && !((*entry.card).*likeness.value).empty();
  };
  std::map<std::string, std::map<std::string, std::size_t>> counts;
  std::map<std::string, std::size_t> totals;
  for (const Entry& entry : entries) {
    if (!known(entry)) continue;
    ++counts[(*entry.card).*likeness.kind][(*entry.card).*likeness.value];
    ++totals[(*entry.card).*likeness.kind];
  }
  std::map<std::string, std::string> usual;
  for (const auto& [kind, values] : counts) {
    for (const auto& [value, count] : values) {
      if (2 * count > totals[kind]) usual[kind] = value;
    }
  }
  for (Entry& entry : entries) {
    const auto most = known(entry) ? usual.find((*entry.card).*likeness.kind) : usual.end();
    if (most == usual.end() || most->second == (*entry.card).*likeness.value) continue;
    flag(entry,
         {likeness.code,
          fmt::format("{} {}, where {} of this model's {} cards have {}.", likeness.label,
                      (*entry.card).*likeness.value, counts[most->first][most->second], totals[most->first],
                      most->second),
          likeness.action},
         strict);
  }
}

// Some drivers make a UUID of the PCI address, so one that several hosts share counts only on its own host.
class EarlierCards {
 public:
  explicit EarlierCards(const std::vector<Entry>& baseline) {
    for (const Entry& entry : baseline) {
      if (!entry.card || entry.card->uuid.empty()) continue;
      cards_[entry.card->uuid + " " + entry.host] = &*entry.card;
      if (!cards_.emplace(entry.card->uuid, &*entry.card).second) cards_[entry.card->uuid] = nullptr;
    }
  }

  [[nodiscard]] const Figure* find(const Entry& entry, const std::string& figure) const {
    auto found = cards_.find(entry.card->uuid + " " + entry.host);
    if (found == cards_.end()) found = cards_.find(entry.card->uuid);
    const Card* card = found == cards_.end() ? nullptr : found->second;
    if (card == nullptr || card->model != entry.card->model || card->settings != entry.card->settings)
      return nullptr;
    const auto same =
        std::ranges::find_if(card->figures, [&](const Figure& one) { return one.name == figure; });
    return same == card->figures.end() ? nullptr : &*same;
  }

 private:
  std::unordered_map<std::string, const Card*> cards_;
};

// Another release has other settings, but its rates mean the same where the conditions are equal. Its
// temperatures do not, since it ran other checks. An older overview gives only the level and the ECC mode.
void carry_over(std::vector<Entry>& baseline, const std::vector<Entry>& entries) {
  const auto level_and_ecc = [](const Card& card) {
    return card.settings.substr(0, card.settings.find(' ')) + (card.settings.ends_with(" ECC") ? " ECC" : "");
  };
  std::set<std::pair<std::string, std::string>> present;
  std::map<std::pair<std::string, std::string>, std::string> settings;  // by model and conditions
  for (const Entry& entry : entries) {
    if (!entry.card) continue;
    const Card& card = *entry.card;
    present.emplace(card.model, card.settings);
    settings[{card.model, card.conditions}] = card.settings;
    if (card.has_usual_settings) settings[{card.model, level_and_ecc(card)}] = card.settings;
  }
  for (Entry& entry : baseline) {
    if (!entry.card || present.contains({entry.card->model, entry.card->settings})) continue;
    Card& card = *entry.card;
    const auto found =
        settings.find({card.model, card.conditions.empty() ? level_and_ecc(card) : card.conditions});
    if (found == settings.end()) continue;
    card.settings = found->second;
    std::erase_if(card.figures, [](const Figure& figure) { return figure.name == heat_figure; });
  }
}

// Judges each figure that has a distribution of enough cards. Returns how many cards had any.
std::size_t judge_figures(std::vector<Entry>& entries, const Groups& groups, std::size_t fewest_cards,
                          const std::function<void(Entry&, const Figure&, const Distribution&)>& judge) {
  std::size_t judged = 0;
  for (Entry& entry : entries) {
    if (!entry.card) continue;
    bool any = false;
    for (const Figure& figure : entry.card->figures) {
      const Distribution* distribution = find_distribution(groups, *entry.card, figure);
      if (distribution == nullptr || distribution->cards < fewest_cards) continue;
      judge(entry, figure, *distribution);
      any = true;
    }
    judged += any ? 1 : 0;
  }
  return judged;
}

}  // namespace

Groups group_cards(const std::vector<Entry>& entries) {
  Groups groups;
  std::map<Group*, std::map<std::string, std::vector<double>>> values;
  for (const Entry& entry : entries) {
    if (!entry.card) continue;
    const Card& card = *entry.card;
    Group& group = groups[{card.model, card.settings}];
    ++group.cards;
    if (!card.driver.empty()) ++group.drivers[card.driver];
    if (!card.vbios.empty()) ++group.vbioses[card.vbios];
    for (const Figure& figure : card.figures) values[&group][figure.name].push_back(figure.value);
  }
  for (auto& [group, figures] : values) {
    for (auto& [name, list] : figures) group->distributions[name] = distribution_of(list);
  }
  return groups;
}

void find_strays(std::vector<Entry>& entries, bool strict) {
  for (const Likeness& likeness :
       {Likeness{&Card::name, &Card::units, "units-stray", "Compute units:", Action::retest},
        Likeness{&Card::name, &Card::ecc, "ecc-stray", "ECC is", Action::none},
        Likeness{&Card::name, &Card::link, "link-stray", "The link is", Action::reseat},
        Likeness{&Card::model, &Card::driver, "driver-stray", "Driver", Action::change_driver},
        Likeness{&Card::model, &Card::vbios, "vbios-stray", "VBIOS", Action::none}}) {
    find_strays_of(entries, likeness, strict);
  }
}

std::size_t find_outliers(std::vector<Entry>& entries, const Groups& groups, bool strict) {
  return judge_figures(entries, groups, fewest_peers,
                       [&](Entry& entry, const Figure& figure, const Distribution& distribution) {
                         measure(entry, figure, {.distribution = distribution, .whose = "its peers'"},
                                 strict);
                       });
}

std::size_t hold_against(std::vector<Entry> baseline, std::vector<Entry>& entries, bool strict) {
  carry_over(baseline, entries);
  const EarlierCards earlier(baseline);
  constexpr std::string_view suffix = "-against-baseline";
  return judge_figures(
      entries, group_cards(baseline), 0,
      [&](Entry& entry, const Figure& figure, const Distribution& distribution) {
        const Figure* own = earlier.find(entry, figure.name);
        measure(entry, figure,
                own != nullptr ? Expectation{{1, own->value}, own_rate_gap, suffix, "its own baseline of"}
                               : Expectation{distribution, least_rate_gap, suffix, "its model's baseline of"},
                strict);
      });
}

std::string figure_label(std::string_view name) {
  if (name == memory_figure) return "Memory";
  if (name == link_figure) return "Link";
  if (name == near_link_figure) return "Link on its own NUMA node";
  return name == heat_figure ? "Peak" : std::string(name.substr(0, name.rfind("_flops_per_second")));
}

std::string figure_text(std::string_view name, double value) {
  if (name == heat_figure) return fmt::format("{:.0f} C", value);
  return format_rate(value, name.ends_with("bytes_per_second") ? "B" : "FLOP");
}

}  // namespace gpuvet::fleet
