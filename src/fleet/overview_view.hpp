// An overview for people.
#pragma once

#include "fleet/overview.hpp"

namespace gpuvet::fleet {

// In a fleet of more entries than this, cards that plainly passed get a row only under `every_card`.
inline constexpr std::size_t small_fleet = 32;

std::string overview_text(const Overview& overview, bool every_card);
std::string overview_html(const Overview& overview, bool every_card);

}  // namespace gpuvet::fleet
