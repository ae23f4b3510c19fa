// Spreads work on the host over its cores.
#pragma once

#include <cstdint>
#include <functional>

namespace gpuvet::os {

// In turns of an inner loop.
inline constexpr std::uint64_t worth_a_thread = 200'000;

// Calls `work` once with each of 0 to count - 1, in any order, and returns when all are done. A call takes
// about `steps` turns. At most 8 run at once, which bounds the memory that they hold.
void in_parallel(std::size_t count, std::uint64_t steps, const std::function<void(std::size_t)>& work);

}  // namespace gpuvet::os
