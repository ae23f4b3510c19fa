// gpuvet history: from files of reports to each card's life, in three formats.
#pragma once

#include "output/sinks/sinks.hpp"
#include "output/text/table.hpp"

namespace gpuvet::fleet {

struct History;

struct HistoryOptions : output::SinkOptions {
  std::vector<std::string> paths;
  std::vector<std::string> cards;
};

// Returns the exit status.
int show_history(const HistoryOptions& options);

// Among many cards, those that plainly passed are shown only under `every_card`.
std::string history_text(const History& history, bool every_card);
std::string history_html(const History& history, bool every_card);
std::string history_json(const History& history);

inline constexpr std::array<output::FormatOf<History>, 3> history_formats{{
    {"text", ".txt",
     [](const History& all, const output::Style& style) {
       return output::fit_to_width(history_text(all, style.verbose), style.columns);
     }},
    {"json", ".json", [](const History& all, const output::Style&) { return history_json(all); }},
    {"html", ".html",
     [](const History& all, const output::Style& style) { return history_html(all, style.verbose); }},
}};

}  // namespace gpuvet::fleet
