// What goes on around the forms in one launch. company.cl has the device's view.
#pragma once

#include <algorithm>
#include <set>

#include "model/forms.hpp"

namespace gpuvet::search {

enum class Role : std::uint8_t { multiplies, reads_memory, searches };

struct Circumstances {
  std::set<Circumstance> all;
  // Moves the roles on by a seat. Two launches whose turns are two apart have searched in every seat.
  std::uint32_t turn = 0;
  // Two groups on each unit search all its seats in turn, and another queue's kernels get the rest of it.
  bool leaves_room = false;

  static Circumstances divergent() { return {{Circumstance::divergence}}; }
  static Circumstances beside_sweeps(std::uint32_t turn) {
    return {{Circumstance::memory_traffic}, turn, true};
  }

  [[nodiscard]] bool is_mixed() const {
    return !leaves_room &&
           (all.contains(Circumstance::products) || all.contains(Circumstance::memory_traffic));
  }
  [[nodiscard]] Role role_of(std::uint32_t seat) const {
    return is_mixed() ? static_cast<Role>(std::min((seat + turn) % 4, 2U)) : Role::searches;
  }
  [[nodiscard]] std::uint32_t searching_seats(std::uint32_t seats) const {
    std::uint32_t count = 0;
    for (std::uint32_t seat = 0; seat < seats; ++seat) count += role_of(seat) == Role::searches ? 1 : 0;
    return count;
  }
  [[nodiscard]] std::uint32_t bits() const {
    if (leaves_room) return 8;
    std::uint32_t bits = 0;
    for (const Circumstance one : all) bits |= 1U << static_cast<unsigned>(one);
    return bits;
  }
};

}  // namespace gpuvet::search
