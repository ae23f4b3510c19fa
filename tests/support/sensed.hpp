// The whole program, on the fault layer's GPUs with sensors: the fake NVML, or a sample of a machine's
// files.
#pragma once

#include "support/program.hpp"

namespace gpuvet::test {

inline constexpr const char* for_a_second = "--only memory.stress --set memory.stress.time=1.2s";

inline Environment with_nvml(const std::string& readings, const std::string& faults = "", int devices = 1) {
  Environment environment = with_faults("gpu" + faults, devices);
  environment["LD_LIBRARY_PATH"] = GPUVET_BINARY_DIR "/tests/fake_nvml";
  environment["FAKE_NVML"] = readings;
  environment["GPUVET_SYSTEM_ROOT"] = GPUVET_BINARY_DIR "/tests/fake_nvml";  // it has no kernel log
  return environment;
}

inline Outcome run_briefly(const std::string& arguments, const Environment& environment) {
  return run_gpuvet("--memory 8M --format json -q --only memory.address.own " + arguments, environment);
}

inline Outcome run_sensed(const std::string& readings, const std::string& arguments = "",
                          const std::string& faults = "", int devices = 1) {
  return run_briefly(arguments, with_nvml(readings, faults, devices));
}

// Its first card is where the fault layer's first GPU is.
struct SampleMachine : Scratch {
  static constexpr const char* first = "0000:f1:00.0";

  SampleMachine() { add_card(first, "0x1002", "0x74a1", "amdgpu"); }

  void set(const std::string& file, const std::string& text, const std::string& address = first) const {
    write("sys/bus/pci/devices/" + address + "/" + file, text + "\n");
  }

  void add_card(const std::string& address, const char* vendor, const char* device,
                const std::string& driver) const {
    set("class", "0x030000", address);
    set("vendor", vendor, address);
    set("device", device, address);
    if (!driver.empty())
      std::filesystem::create_symlink(driver, path() / "sys/bus/pci/devices" / address / "driver");
  }

  [[nodiscard]] Environment environment(Environment rest = with_faults("gpu")) const {
    rest["GPUVET_SYSTEM_ROOT"] = path().string();
    return rest;
  }
};

}  // namespace gpuvet::test
