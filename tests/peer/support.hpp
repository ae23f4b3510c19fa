// The whole program on several cards, behind the stand-in for CUDA.
#pragma once

#include <fmt/format.h>

#include "support/sensed.hpp"

namespace gpuvet::test {

inline Environment with_cuda(const std::string& links, int cards = 8, const std::string& faults = "") {
  Environment environment = with_faults("gpu:vendor=NVIDIA" + faults, cards);
  environment["LD_LIBRARY_PATH"] = GPUVET_BINARY_DIR "/tests/fake_cuda";
  environment["FAKE_CUDA"] = links;
  return environment;
}

// `readings` are the first card's.
inline Environment with_cuda_and_nvml(const std::string& readings, int cards = 2) {
  Environment environment = with_cuda("", cards);
  *environment["LD_LIBRARY_PATH"] += ":" GPUVET_BINARY_DIR "/tests/fake_nvml";
  environment["FAKE_NVML"] = readings;
  environment["GPUVET_SYSTEM_ROOT"] = GPUVET_BINARY_DIR "/tests/fake_nvml";  // it has no kernel log
  return environment;
}

inline Outcome run_links(const Environment& environment, const std::string& arguments = "") {
  return run_gpuvet("--only peer.* --format json -q " + arguments, environment);
}

// "2 peer-link" for each finding of each card.
inline Words blamed(const Outcome& outcome) {
  Words words;
  for (const DeviceReport& device : outcome.report.devices) {
    for (const Finding& finding : device.findings)
      words.push_back(fmt::format("{} {}", device.info.index, finding.code));
  }
  return words;
}

inline std::size_t count_links(const Outcome& outcome, const std::string& check, Status status) {
  return std::ranges::count_if(outcome.report.links, [&](const PeerLink& link) {
    return link.check == check && link.status == status;
  });
}

}  // namespace gpuvet::test
