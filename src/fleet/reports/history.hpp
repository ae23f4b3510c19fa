// Each card's life across saved reports. docs/reference/history.md gives the rules.
#pragma once

#include <bitset>

#include "fleet/reports/overview.hpp"

namespace gpuvet::fleet {

// By their places in the catalog.
using CheckSet = std::bitset<256>;

// What one run showed of one card. Empty text is unknown.
struct Snapshot {
  Seconds time{0};  // since 1970
  std::string file;
  std::string host;
  std::string slot;  // the PCI address, or else the index
  State state = State::pass;
  Level level = Level::quick;
  bool is_status = false;  // nothing was tested
  bool is_faulty = false;  // it failed, and not for its driver or for a demand on its speed
  std::vector<std::string> codes;
  Remark heaviest;
  CheckSet passed;
  CheckSet failed;
  std::string driver;
  std::string vbios;
  std::string link;
  std::string conditions;  // equal where figures can be compared
  std::vector<Figure> figures;
  std::optional<Counter> corrected;  // since the driver was loaded, as is the next
  std::optional<Counter> uncorrectable;
  std::optional<std::uint64_t> life_corrected;
  std::optional<std::uint64_t> life_uncorrectable;
  std::optional<std::uint64_t> remapped_rows;
  std::optional<std::uint64_t> retired_pages;

  [[nodiscard]] std::string place() const { return host + " " + slot; }
};

// A count that no reset lowers, or a figure under like conditions.
struct Series {
  std::string name;
  bool is_count = false;
  std::vector<std::pair<Seconds, double>> points;
};

struct Change {
  Seconds time{0};
  std::string what;
  std::string from;
  std::string to;
};

struct Life {
  std::string name;
  std::string serial;  // empty where it does not tell this card from others, as is the next
  std::string uuid;
  std::map<State, std::uint64_t> runs;  // all of them
  std::vector<Snapshot> snapshots;      // in order of time; where there are many, a selection

  // What judge_history() adds.
  std::vector<Series> series;
  std::vector<Change> changes;
  std::vector<Finding> findings;
  State state = State::pass;
  bool is_removed = false;  // another card has its last slot now
};

struct History {
  Verdict verdict = Verdict::inconclusive;
  std::uint64_t runs = 0;
  std::vector<Life> lives;        // the worst first
  std::vector<Finding> findings;  // about slots and files
  std::vector<std::string> notes;
};

// "2026-03-05"
std::string date_text(Seconds time);

// What a snapshot says that is compared as text, by name.
std::vector<std::pair<std::string, std::string>> facts_of(const Snapshot& snapshot);

// Gives a life its series and changes.
void trace_life(Life& life);

// Traces and judges every life. Where `wanted` has globs, only the lives that match one are kept.
void judge_history(History& history, const std::vector<std::string>& wanted = {});

// "Uncorrectable errors" and "52".
std::string series_label(const Series& series);
std::string series_text(const Series& series, double value);

}  // namespace gpuvet::fleet
