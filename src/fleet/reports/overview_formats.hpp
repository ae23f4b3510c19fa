// An overview as text, HTML, JSON and CSV. docs/reference/fleet.md describes them.
#pragma once

#include "fleet/reports/overview.hpp"
#include "output/formats.hpp"

namespace gpuvet::fleet {

// In a fleet of more entries than this, cards that plainly passed get a row only under --verbose.
inline constexpr std::size_t small_fleet = 32;

std::string overview_text(const Overview& overview, const output::Style& style);
std::string overview_html(const Overview& overview, const output::Style& style);
std::string overview_json(const Overview& overview, const output::Style& style = {});
std::string overview_csv(const Overview& overview, const output::Style& style = {});

inline constexpr std::array<output::FormatOf<Overview>, 4> overview_formats{{{"text", ".txt", overview_text},
                                                                             {"json", ".json", overview_json},
                                                                             {"html", ".html", overview_html},
                                                                             {"csv", ".csv", overview_csv}}};

// As much of each card as a baseline needs; nothing for JSON that is no overview. Throws a FormatError.
std::optional<std::vector<Entry>> cards_from_json(std::string_view text);

}  // namespace gpuvet::fleet
