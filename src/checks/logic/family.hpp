// What the files of this folder offer to each other.
#pragma once

#include "device/opencl/device.hpp"
#include "harness/check.hpp"

namespace gpuvet::logic {

// The most work-items in a group, and so the most chains that the host has to follow.
inline constexpr std::size_t largest_group = 256;
// The words for which a group contends in the atomics checks.
inline constexpr std::size_t shared_words = 32;

// What a check takes on a large, fast card, where a round of the longer levels is about 25 ms.
inline constexpr ByLevel<double> check_seconds{0.02, 1.5, 20};
inline Parameter rounds_parameter() { return Parameter::count("rounds", "sets of data", {1, 40, 600}); }
inline Parameter repeats_parameter(std::string summary, std::uint64_t quick) {
  return Parameter::count("repeats", std::move(summary), {quick, 3 * quick, 3 * quick});
}
inline Parameter steps_parameter(std::uint64_t steps) {
  // A launch cannot be shorter than one chain.
  return Parameter::count("steps", "length of a chain", {steps, steps, steps}, 1, 16 * steps);
}

// The program of all the checks.
opencl::Source source(const opencl::Device& device);
// That, and the one that logic.local_memory tries where a device has more local memory than its driver
// states. A driver may refuse to build the second, which is no fault.
std::vector<opencl::Source> sources(const opencl::Device& device);
// logic_local_memory alone, with an array of that size declared in it.
opencl::Source declared_local_source(const opencl::Device& device, std::uint64_t size_bytes);

}  // namespace gpuvet::logic
