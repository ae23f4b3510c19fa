#include "output/tables/operand_paths.hpp"

#include "output/wording.hpp"

namespace gpuvet::output {

std::vector<PathPair> benchmark_pairs(const DeviceReport& device) {
  std::vector<PathPair> pairs;
  for (const CheckResult& check : device.checks) {
    const auto metric = [&](Metric Metrics::*member) { return verified_metric(check, member); };
    if (!metric(&Metrics::buffer_seconds)) continue;
    pairs.push_back(
        {short_name(check),
         {metric(&Metrics::size), metric(&Metrics::flops_per_second), metric(&Metrics::buffer_seconds)},
         {metric(&Metrics::size), metric(&Metrics::image_flops_per_second), metric(&Metrics::image_seconds)},
         metric(&Metrics::image_speedup),
         growth_ended_by(check)});
  }
  return pairs;
}

// A routine has a check for each path, named FAMILY.ROUTINE.PATH.
std::vector<PathPair> check_pairs(const DeviceReport& device) {
  std::vector<PathPair> pairs;
  for (const CheckResult& check : device.checks) {
    const bool image = check.traits.path == OperandPath::image;
    const PathRate rate{verified_metric(check, &Metrics::size),
                        verified_metric(check, &Metrics::flops_per_second)};
    if (check.traits.path == OperandPath::none || !rate.flops) continue;
    const std::string routine = family_of(short_name(check));
    const auto found = std::ranges::find(pairs, routine, &PathPair::routine);
    PathPair& pair = found != pairs.end() ? *found : pairs.emplace_back(PathPair{routine});
    (image ? pair.image : pair.buffer) = rate;
  }
  return pairs;
}

}  // namespace gpuvet::output
