// Tells a faulty unit from a mistake in code that no card has run. A race in that code would strike any unit,
// while a fault keeps to one or two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

namespace gpuvet::search {

// One serves all the kernels of a search.
class UnprovenDissent {
 public:
  static constexpr std::size_t most_faulty_units = 2;

  // Of one launch.
  void add(const std::set<std::uint32_t>& dissenting_units) {
    for (const std::uint32_t unit : dissenting_units) ++launches_[unit];
  }

  [[nodiscard]] bool is_scattered() const { return launches_.size() > most_faulty_units; }

  // Even among 18 units, a race gets this far less than once in 10,000 times.
  [[nodiscard]] bool blames_a_unit() const {
    constexpr int least_launches = 5;
    return !is_scattered() &&
           std::ranges::any_of(launches_, [](const auto& unit) { return unit.second >= least_launches; });
  }

 private:
  std::map<std::uint32_t, int> launches_;  // in which each unit disagreed
};

}  // namespace gpuvet::search
