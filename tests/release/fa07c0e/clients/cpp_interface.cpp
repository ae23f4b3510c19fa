// A C++17 program that uses what this release added to gpuvet.hpp.
#include <gpuvet/gpuvet.hpp>

#include "require.h"

namespace vet = gpuvet::library;

int main() {
  const vet::Device device = vet::find_device("cpu");
  const std::string sound = vet::run(device.id, {{"only", "api.fill"}}).action();
  REQUIRE(sound == "none");
  const std::string unmeasured = vet::run(device.id, {{"only", "api.fill"}, {"min-flops", "1T"}}).action();
  REQUIRE(unmeasured == "retest");
}
