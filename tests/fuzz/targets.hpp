// A target gives one input to a parser, and throws if what comes of it lacks a property.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace gpuvet::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string name;
  void (*run)(const std::string& input);
  Inputs seeds;
};

std::vector<Target> machine_targets();
std::vector<Target> option_targets();
std::vector<Target> record_targets();
std::vector<Target> slurm_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const std::vector<Target>& family :
       {option_targets(), record_targets(), slurm_targets(), machine_targets()}) {
    targets.insert(targets.end(), family.begin(), family.end());
  }
  return targets;
}

// Changes one value, and mostly leaves JSON valid, which changes to single bytes seldom do.
std::string mutate_json(std::string text, std::mt19937& random);

// Cuts, repeats or replaces a few bytes.
std::string mutate_bytes(std::string text, std::mt19937& random);

}  // namespace gpuvet::fuzz
