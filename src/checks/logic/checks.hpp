// logic.*: does every compute unit calculate correctly? docs/checks-logic.md describes the checks.
#pragma once

#include <optional>
#include <vector>

#include "checks/check.hpp"
#include "opencl/device.hpp"

namespace gpuvet::logic {

// The program of all the checks.
opencl::Source source(const opencl::Device& device);

// The second program that logic.local_memory tries where a device has more local memory than its driver
// states. A driver may refuse to build it, which is no fault.
std::optional<opencl::Source> whole_local_source(const opencl::Device& device);

// Both of those.
std::vector<opencl::Source> sources(const opencl::Device& device);

std::vector<Check> lcg_checks();
std::vector<Check> chain_checks();
Check native_check();
std::vector<Check> atomics_checks();
Check local_memory_check();
Check cache_check();

inline std::vector<Check> checks() {
  std::vector<Check> all = concatenate({lcg_checks(),
                                        chain_checks(),
                                        {native_check()},
                                        atomics_checks(),
                                        {local_memory_check(), cache_check()}});
  for (Check& check : all) check.programs = sources;
  return all;
}

}  // namespace gpuvet::logic
