// Takes the fingerprints of a region's addresses, for analysis/channel.hpp. No word changes its value.
#pragma once

#include "analysis/channel.hpp"
#include "device/opencl/launch_tracker.hpp"
#include "memory/span.hpp"

namespace gpuvet::memory {

opencl::Source fingerprint_source();

// One for each offset in the region, in their order. Needs PTX, and throws Unsupported if no unit was timed.
Fingerprints take_fingerprints(opencl::Device& device, opencl::LaunchTracker& tracker, const Spans& spans,
                               const std::vector<std::uint64_t>& offsets);

// Of those offsets, beside random ones from all the spans.
ChannelEvidence fingerprint_faults(opencl::Device& device, opencl::LaunchTracker& tracker, const Spans& spans,
                                   const std::vector<std::uint64_t>& faulty_offsets, std::uint64_t seed);

}  // namespace gpuvet::memory
