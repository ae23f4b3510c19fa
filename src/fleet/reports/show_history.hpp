// gpuvet history: from files of reports to each card's life, in three formats.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuvet::fleet {

struct History;

struct HistoryOptions {
  std::vector<std::string> paths;
  std::vector<std::string> cards;
  std::vector<std::string> reports;
  std::optional<std::string> format;
  bool verbose = false;
};

// Returns the exit status.
int show_history(const HistoryOptions& options);

// Among many cards, those that plainly passed are shown only under `every_card`.
std::string history_text(const History& history, bool every_card);
std::string history_html(const History& history, bool every_card);
std::string history_json(const History& history);

}  // namespace gpuvet::fleet
