// What one launch of a search kernel gave, and the vote on it.
#pragma once

#include "model/forms.hpp"
#include "search/forms/expected.hpp"
#include "search/target.hpp"

namespace gpuvet::search {

// The kernel's arguments of the same names.
struct Window {
  std::uint32_t first_step = 0;
  std::uint32_t steps = 1;
  std::uint32_t parts = 1;
  std::uint32_t advance = 1;
  std::uint32_t first_word = 0;
  std::uint32_t words = 0;
  std::uint32_t stream_mask = ~0U;
};

// One work-item's digests of one part.
struct Slot {
  std::uint32_t team = 0;
  std::uint32_t part = 0;
  std::uint32_t stream = 0;
};

// A digest that differs from the one that most teams have.
struct Dissent {
  Slot slot;
  std::uint32_t word = 0;
  std::uint32_t majority_team = 0;
};

// A result that was seen, with the place of its operands.
struct Sighting {
  std::size_t entry = 0;
  std::uint32_t position = 0;  // in its block
  Lane where;
  Result right;  // as most teams had it
  Result actual;
  Slot slot;  // in the launch that gave it
};

struct Digests {
  const Target& target;
  Window window;
  std::uint32_t teams = 0;
  std::vector<cl_uint> groups;  // the unit plus one, and the shift, of each
  std::vector<std::uint32_t> values;

  [[nodiscard]] Lane lane_of(const Slot& slot) const;
  [[nodiscard]] std::vector<Dissent> dissents() const;
  [[nodiscard]] Result of(const Slot& slot, std::uint32_t first_word, std::uint32_t words) const;
  // Calls `found` for each work-item at that position of its block whose digests are not `usual`.
  void each_other_than(const Result& usual, std::uint32_t position,
                       const std::function<void(const Slot&, const Result&)>& found) const;
};

}  // namespace gpuvet::search
