// The forms whose results come from a whole warp: shuffles, votes and reductions.
#include "search/forms/expected.hpp"

namespace gpuvet::search {
namespace {

constexpr std::uint32_t warp = 32;

// The lane whose first operand a shuffle, gather or scatter brings to this one.
std::uint32_t source_lane(const Trial& trial) {
  const Form& form = trial.form;
  const std::uint32_t lane = trial.position;
  // A scatter takes the first lane's distance, so that no two lanes write one place.
  const auto distance =
      static_cast<std::uint32_t>(trial.operand_at(form.operation() == "scatter" ? 0 : lane, 1));
  if (form.has("up")) return lane >= distance ? lane - distance : lane;
  if (form.has("down")) return lane + distance < warp ? lane + distance : lane;
  return form.has("bfly") || form.operation() == "scatter" ? lane ^ distance : distance;
}

// A bit for each lane whose first operand is `wanted`.
std::uint32_t lanes_with(const Trial& trial, std::uint64_t wanted) {
  std::uint32_t lanes = 0;
  for (std::uint32_t lane = 0; lane < warp; ++lane)
    lanes |= trial.operand_at(lane, 0) == wanted ? 1U << lane : 0;
  return lanes;
}

std::uint64_t vote(const Trial& trial) {
  const std::uint32_t ballot = lanes_with(trial, 1);
  if (trial.form.has("ballot")) return ballot;
  return (trial.form.has("any") ? ballot != 0 : ballot == ~0U) ? 1 : 0;
}

std::uint64_t reduction(const Trial& trial) {
  const Form& form = trial.form;
  std::uint64_t result = trial.operand_at(0, 0);
  for (std::uint32_t lane = 1; lane < form.block(); ++lane) {
    const std::uint64_t next = trial.operand_at(lane, 0);
    if (form.has("add")) {
      result += next;
    } else if (form.has("xor")) {
      result ^= next;
    } else if ((form.result.decode(next) < form.result.decode(result)) == form.has("min")) {
      result = next;
    }
  }
  return result & low_bits(form.result.bits);
}

// A register of each lane makes an 8 by 8 matrix of 16-bit numbers, in which four lanes share a row.
std::uint64_t transposed(const Trial& trial, int index) {
  const std::uint32_t row = trial.position / 4;
  const std::uint32_t column = trial.position % 4 * 2 + index % 2;
  return trial.operand_at(column * 4 + row / 2, 0, index / 2 * 2 + static_cast<int>(row % 2));
}

}  // namespace

Expected expect_exchange(const Trial& trial, int index) {
  const Form& form = trial.form;
  if (form.operation() == "vote") return Expected::exactly(vote(trial));
  if (form.operation() == "match") return Expected::exactly(lanes_with(trial, trial.operand(0)));
  if (form.operation() == "redux") return Expected::exactly(reduction(trial));
  if (form.operation().ends_with("matrix")) {
    return Expected::exactly(form.has("trans") ? transposed(trial, index) : trial.operand(0, index));
  }
  return Expected::exactly(trial.operand_at(source_lane(trial), 0, index));
}

}  // namespace gpuvet::search
