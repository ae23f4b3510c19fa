// The host's account of one step of each chain in chains.cl.
#pragma once

#include <cstdint>

namespace gpuvet::logic {

using ChainStep = std::uint64_t (*)(std::uint64_t state, std::uint64_t key);

std::uint64_t int32_step(std::uint64_t state, std::uint64_t key);
std::uint64_t int64_step(std::uint64_t state, std::uint64_t key);
std::uint64_t fp32_step(std::uint64_t state, std::uint64_t key);
std::uint64_t fp64_step(std::uint64_t state, std::uint64_t key);
std::uint64_t convert_fp32_step(std::uint64_t state, std::uint64_t key);
std::uint64_t convert_fp64_step(std::uint64_t state, std::uint64_t key);

}  // namespace gpuvet::logic
