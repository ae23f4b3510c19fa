// What a search through instruction forms tried, and what it found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuvet {

// Forms that fared alike.
struct FormGroup {
  std::uint64_t results_per_lane = 0;
  std::optional<std::string> left_out;  // why
  std::vector<std::string> names;
  std::optional<std::string> part;  // of the chip, that they reach
};

struct Lane {
  std::optional<std::uint32_t> unit;     // nothing where the device cannot say
  std::uint32_t lane = 0;                // in its warp
  std::optional<std::uint32_t> quarter;  // of the unit, where the device tells

  // As "quarter 2, lane 27".
  [[nodiscard]] std::string name() const {
    return (quarter ? "quarter " + std::to_string(*quarter) + ", lane " : "lane ") + std::to_string(lane);
  }
  // As "compute unit 5, quarter 2, lane 27".
  [[nodiscard]] std::string name_with_unit() const {
    return unit ? "compute unit " + std::to_string(*unit) + ", " + name() : name();
  }
  auto operator<=>(const Lane&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct FaultyLane {
  Lane where;
  std::uint64_t errors = 0;  // each stands for at least one wrong result
};

// One set of operands that gave a wrong result. Numbers are in hexadecimal.
struct WrongResult {
  Lane where;
  std::vector<std::string> operands;
  std::string expected;
  std::string actual;
  bool is_nan = false;  // `actual` is, and `expected` is not
  std::uint64_t replays = 0;
  std::uint64_t wrong_replays = 0;
  std::uint64_t right_units = 0;  // that were right in every replay
};

// The sizes that all the wrong results, or one of their operands, had: from 2^from up to but not including
// 2^to.
struct Band {
  std::string of;  // "results", "first operands" and so on
  bool subnormal = false;
  double from = 0;
  double to = 0;
};

// What may go on around an instruction.
enum class Circumstance : std::uint8_t {
  divergence,      // the warp's lanes are on different paths
  products,        // other warps of the unit multiply matrices
  memory_traffic,  // other warps of the unit read memory
};

struct FaultyForm {
  std::string name;
  std::vector<FaultyLane> lanes;  // the worst first
  bool everywhere = false;        // every unit gives the same wrong result, so there are no lanes to name
  std::optional<double> rate;     // the share of the worst lane's results that were seen to be wrong
  std::optional<WrongResult> example;
  std::optional<Band> band;
  std::vector<Circumstance> needs;  // it was right without each of these
  std::optional<std::string> part;  // of the chip, where the form stands for that and for no one instruction
  std::optional<std::uint32_t> warp_slot;  // it was right in the lane's other slots
};

struct FormResults {
  static constexpr std::size_t most_faulty = 64;
  static constexpr std::size_t most_lanes = 256;

  std::uint32_t lanes = 0;  // of a unit, in all its quarters
  std::vector<FormGroup> groups;
  std::vector<FaultyForm> faulty;  // the likeliest cause first
};

}  // namespace gpuvet
