// gpuvet history: from files of reports to each card's life, in three formats.
#pragma once

#include "output/sinks/sinks.hpp"

namespace gpuvet::fleet {

struct History;

struct HistoryOptions : output::SinkOptions {
  std::vector<std::string> paths;
  std::vector<std::string> cards;
};

// Returns the exit status.
int show_history(const HistoryOptions& options);

// Among many cards, those that plainly passed are shown only under --verbose.
std::string history_text(const History& history, const output::Style& style);
std::string history_html(const History& history, const output::Style& style);
std::string history_json(const History& history, const output::Style& style = {});

inline constexpr std::array<output::FormatOf<History>, 3> history_formats{
    {{"text", ".txt", history_text}, {"json", ".json", history_json}, {"html", ".html", history_html}}};

}  // namespace gpuvet::fleet
