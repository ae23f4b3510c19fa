// Many reports as one: a small summary of each card, and of whatever else needs a look.
#pragma once

#include "fleet/reports/figures.hpp"
#include "model/names.hpp"

namespace gpuvet::fleet {

// In rising order of weight.
enum class State { pass, warning, rehearsal, inconclusive, unreadable, missing, fail };

constexpr auto names_of(State /*tag*/) {
  return word_list("pass", "warning", "rehearsal", "inconclusive", "unreadable", "missing", "fail");
}

struct Card {
  std::uint32_t index = 0;
  std::string model;
  std::string settings;  // equal where two runs' figures can be compared
  std::string uuid;      // empty where unknown, as are the next three
  std::string pci;
  std::string driver;
  std::string vbios;
  std::vector<Figure> figures;  // only those steady enough to judge, and only of a card that passed
  // Equal where rates can be compared. Unlike the settings, it leaves out the version and unrelated checks.
  std::string conditions;
  std::string usual_conditions;  // another name for them, such as "quick ECC", where they are the level's own
  bool has_counted_errors = false;  // uncorrectable ones
  std::string serial;               // empty where unknown or not to be compared, as are the rest
  std::string name;
  std::string units;
  std::string ecc;
  std::string link;
  bool lacks_slot = false;
};

// A card, or without one a whole run, a host or a file.
struct Entry {
  State state = State::pass;
  std::string host;
  std::string file;
  std::string started;
  std::optional<Card> card;
  std::vector<Finding> findings;  // the weightiest first
  double excess = 0;              // how many times its allowance the worst figure is off
  std::optional<Action> action = Action::none;
  Seconds time{0};              // `started`, since 1970; zero if that is unknown or in the future
  bool saw_every_card = false;  // of its host, since none was chosen
  bool is_status = false;       // its pass says less than a run of the checks
  bool is_outweighed = false;   // by another report of its card
  Seconds length{0};            // tells apart the reports of one watch
};

// How one figure is spread over a group.
struct Distribution {
  std::size_t cards = 0;
  double median = 0;
  double spread = 0;  // the median absolute deviation, scaled to a standard deviation
};

// The cards of one model that ran under the same settings.
struct Group {
  std::size_t cards = 0;
  std::map<std::string, std::size_t> drivers;
  std::map<std::string, std::size_t> vbioses;
  std::map<FigureKind, Distribution> distributions;
};

using Groups = std::map<std::pair<std::string, std::string>, Group>;  // by model and settings

struct Overview {
  Verdict verdict = Verdict::inconclusive;
  std::vector<Entry> entries;  // the worst first
  Groups groups;
  std::vector<std::string> notes;  // what was compared, and what could not be
};

}  // namespace gpuvet::fleet
