// Linear congruential generators on 32 bits that come back to any start after a short period.
#pragma once

#include <array>
#include <cstdint>

namespace gpuvet::logic {

inline constexpr std::array<std::uint32_t, 5> lcg_periods{128, 256, 512, 1024, 2048};

struct Lcg {
  std::uint32_t multiplier = 0;
  std::uint32_t increment = 0;

  // One whose least period is `period` from every start. `random` chooses among them.
  static Lcg with_period(std::uint32_t period, std::uint64_t random);

  // The generator whose one step is `steps` of these.
  [[nodiscard]] Lcg times(std::uint32_t steps) const;
  [[nodiscard]] std::uint32_t next(std::uint32_t x) const { return multiplier * x + increment; }
};

}  // namespace gpuvet::logic
