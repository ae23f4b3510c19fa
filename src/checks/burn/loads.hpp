// What the burn checks share: loads by name, and running one for a time.
#pragma once

#include "checks/burn/burner.hpp"

namespace gpuvet::burn {

// "matrix" is bf16 on the matrix units, and "mixed" the best of that and fp32, with short sums. Throws
// Unsupported.
std::unique_ptr<Load> load_named(Rig& rig, const std::string& name);

// bf16 on the matrix units; or fp32, with a note that they were not exercised.
std::unique_ptr<Load> strongest_load(Rig& rig);

// Verifies at least one batch, and notes what ran.
void burn_for(Rig& rig, Burner& burner, const Load& load, Seconds time);

// The programs that those will need, for building ahead.
std::vector<opencl::Source> matrix_sources(const opencl::Device& device);

// A check that runs for its parameter `time`, and makes room for itself.
Check timed_check(std::string name, std::string summary, ByLevel<bool> levels, ByLevel<double> seconds,
                  std::function<void(Rig&)> run);

}  // namespace gpuvet::burn
