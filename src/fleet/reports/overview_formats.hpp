// An overview as text, HTML, JSON and CSV. docs/reference/fleet.md describes them.
#pragma once

#include "fleet/reports/overview.hpp"
#include "output/formats.hpp"
#include "output/text/table.hpp"

namespace gpuvet::fleet {

// In a fleet of more entries than this, cards that plainly passed get a row only under `every_card`.
inline constexpr std::size_t small_fleet = 32;

std::string overview_text(const Overview& overview, bool every_card);
std::string overview_html(const Overview& overview, bool every_card);
std::string overview_json(const Overview& overview);
std::string overview_csv(const Overview& overview);

inline constexpr std::array<output::FormatOf<Overview>, 4> overview_formats{{
    {"text", ".txt",
     [](const Overview& all, const output::Style& style) {
       return output::fit_to_width(overview_text(all, style.verbose), style.columns);
     }},
    {"json", ".json", [](const Overview& all, const output::Style&) { return overview_json(all); }},
    {"html", ".html",
     [](const Overview& all, const output::Style& style) { return overview_html(all, style.verbose); }},
    {"csv", ".csv", [](const Overview& all, const output::Style&) { return overview_csv(all); }},
}};

// As much of each card as a baseline needs; nothing for JSON that is no overview. Throws a FormatError.
std::optional<std::vector<Entry>> cards_from_json(std::string_view text);

}  // namespace gpuvet::fleet
