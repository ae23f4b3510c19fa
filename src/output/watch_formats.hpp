// What gpuvet watch prints and keeps. docs/reference/watch.md describes it. Times are since 1970.
#pragma once

#include "analysis/watched_card.hpp"
#include "output/formats.hpp"

namespace gpuvet::output {

// One line each.
std::string notice_text(const Notice& notice, const WatchState& state, Seconds time);
std::string notice_json(const Notice& notice, const WatchState& state, Seconds time);

std::string watch_metrics(const WatchState& state, const Style& style);

}  // namespace gpuvet::output
