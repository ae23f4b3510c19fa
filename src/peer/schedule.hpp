// The order in which pairs of cards are tested.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace gpuvet::peer {

using Pair = std::pair<std::size_t, std::size_t>;

// Every pair of `cards` once, in the fewest turns in which no card is in two pairs.
inline std::vector<std::vector<Pair>> turns_for(std::size_t cards) {
  // Two cards meet in the turn that is their sum. The one that would meet itself meets the last, or rests.
  const std::size_t count = cards % 2 == 0 ? cards - 1 : cards;
  std::vector<std::vector<Pair>> turns(cards < 2 ? 0 : count);
  for (std::size_t one = 0; one < turns.size(); ++one) {
    for (std::size_t other = one + 1; other < count; ++other)
      turns[(one + other) % count].emplace_back(one, other);
    if (count < cards) turns[2 * one % count].emplace_back(one, count);
  }
  return turns;
}

}  // namespace gpuvet::peer
