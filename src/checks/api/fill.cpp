// Fills with a pattern of each size.
#include "checks/api/cases.hpp"
#include "checks/api/checks.hpp"

namespace gpuvet::api {
namespace {

void try_fills(Trial& trial, std::size_t pattern_bytes) {
  constexpr std::size_t patterns = 256;
  Dice& dice = trial.dice();
  const Mirror buffer = trial.create(patterns * pattern_bytes);
  const auto fill = [&](std::size_t first, std::size_t count) {
    trial.fill(buffer, {first * pattern_bytes, count * pattern_bytes}, pattern_bytes);
  };
  fill(0, 16);
  fill(17 + dice.below(16), 1);
  const std::size_t odd = 41 + 2 * dice.below(16);
  fill(odd, 2 + dice.below(150));
  fill(patterns - 7, 7);
  trial.read(buffer, buffer.whole(), trial.next_mode());
}

}  // namespace

Check fill_check() {
  std::vector<RoundTrip> cases;
  for (std::size_t size = 1; size <= 128; size *= 2) {
    cases.push_back({"pattern." + std::to_string(size), [size](Trial& trial) { try_fills(trial, size); }});
  }
  return round_trip_check("api.fill", "fills with patterns of 1 to 128 bytes", 0.005, cases);
}

}  // namespace gpuvet::api
