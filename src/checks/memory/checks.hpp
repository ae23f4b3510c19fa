// The memory checks. docs/checks.md says which faults each one finds.
#pragma once

#include "checks/check.hpp"

namespace gpuvet::memory {

class Memory;

enum class Walker { one, zero };

Check address_bits_check();
Check own_address_check();
Check solid_inversions_check();
Check byte_inversions_check();
Check shifting_inversions_check();
Check random_inversions_check();
Check march_check();
Check backgrounds_check();
Check walking_byte_check();
Check true_walking_check(Walker walker, unsigned width_bits);
Check random_blocks_check();
Check host_block_check();
Check block_move_check();
Check modulo_check();
Check scatter_check();
Check copy_check();
Check stress_check();
Check fade_check();
Check retention_check();
Check rates_benchmark();

// In the order in which they run.
inline std::vector<Check> checks() {
  return {
      address_bits_check(),
      own_address_check(),
      march_check(),
      solid_inversions_check(),
      backgrounds_check(),
      random_inversions_check(),
      byte_inversions_check(),
      shifting_inversions_check(),
      walking_byte_check(),
      true_walking_check(Walker::one, 8),
      true_walking_check(Walker::zero, 8),
      true_walking_check(Walker::one, 32),
      true_walking_check(Walker::zero, 32),
      random_blocks_check(),
      host_block_check(),
      block_move_check(),
      modulo_check(),
      scatter_check(),
      copy_check(),
      stress_check(),
      retention_check(),
      fade_check(),
      rates_benchmark(),
  };
}

// Algorithms that memory.retention runs on its slice too.
void solid_inversions(Memory& memory);
void march(Memory& memory, std::uint64_t seed);
void backgrounds(Rig& rig, Memory& memory, std::uint64_t seed);

}  // namespace gpuvet::memory
