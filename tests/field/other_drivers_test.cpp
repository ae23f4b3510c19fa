// The habits of AMD's, Intel's and Mesa's drivers, and of the places where drivers are put.
#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/sensed.hpp"

namespace gpuvet::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct AmdMachine : SampleMachine {
  void add_node(int number, int location, int domain) const {
    write(fmt::format("sys/class/kfd/kfd/topology/nodes/{}/properties", number),
          fmt::format("cpu_cores_count 0\nsimd_count 1216\nlocation_id {}\ndomain {}\n", location, domain));
  }
  [[nodiscard]] Outcome run(const std::string& keys, int devices = 1, const Environment& more = {}) const {
    Environment all = environment(with_faults("gpu:vendor=Advanced Micro Devices" + keys, devices));
    all.insert(more.begin(), more.end());
    return run_briefly("", all);
  }
};

std::string pocl_file() {
  Dl_info found{};
  ::dladdr(::dlsym(::dlopen(pocl_library().c_str(), RTLD_LAZY), "clGetExtensionFunctionAddress"), &found);
  return found.dli_fname;
}

std::string layer_log(const std::string& arguments, const std::string& faults) {
  const Scratch scratch;
  Environment environment = with_faults(faults);
  environment["FAULT_LAYER_LOG"] = scratch / "log";
  EXPECT_EQ(run_briefly(arguments, environment).exit_code, 0);
  return scratch.read("log");
}

TEST(OtherDrivers, AFirstBufferInHostMemoryDoesNotPassAsTheCards) {
  const Outcome outcome = run_gpuvet("--only memory.address.own --format json",
                                     with_faults("gpu:memory=64M,free=62M;spill:bytes=4M"));
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.codes(), testing::Contains("not-in-device-memory"));
  EXPECT_EQ(outcome.device().memory.tested_bytes, 0);
}

TEST(OtherDrivers, TheLowerOfAmdsTwoFiguresForFreeMemoryCounts) {
  const AmdMachine machine;
  machine.set("mem_info_vram_total", std::to_string(32 * mib));
  machine.set("mem_info_vram_used", std::to_string(2 * mib));
  EXPECT_EQ(machine.run(",free=20M").device().memory.free_bytes, 20 * mib);
  EXPECT_EQ(machine.run(",free=31M").device().memory.free_bytes, 30 * mib);
}

TEST(OtherDrivers, AnAmdCardsDomainComesFromTheKernelsTopology) {
  const AmdMachine machine;
  EXPECT_EQ(machine.run(",location=0xf100").device().info.pci, "0000:f1:00.0");
  machine.add_node(2, 0xf100, 3);
  machine.add_card("0003:f1:00.0", "0x1002", "0x74a1", "amdgpu");
  machine.set("serial_number", "another");
  machine.set("serial_number", "its own", "0003:f1:00.0");
  const Outcome outcome = machine.run(",location=0xf100");
  EXPECT_EQ(outcome.device().info.pci, "0003:f1:00.0");
  EXPECT_EQ(outcome.device().health.properties.serial, "its own");
}

TEST(OtherDrivers, CardsThatDifferOnlyInDomainAreToldApartByOrderOrNotAtAll) {
  const AmdMachine machine;
  machine.add_node(9, 0, 2);
  machine.add_node(10, 0, 1);
  const Outcome both = machine.run(",location=0", 2);
  EXPECT_EQ(both.device(0).info.pci, "0002:00:00.0");
  EXPECT_EQ(both.device(1).info.pci, "0001:00:00.0");
  EXPECT_EQ(machine.run(",location=0").device().info.pci, std::nullopt);
  EXPECT_EQ(machine.run(",location=0", 2, {{"ROCR_VISIBLE_DEVICES", "1,0"}}).device().info.pci, std::nullopt);
}

TEST(OtherDrivers, APartitionHasItsCardsSensorsAndIsKnownAsOne) {
  const AmdMachine machine;
  machine.set("hwmon/hwmon1/temp2_input", "48000");
  machine.set("current_compute_partition", "SPX");
  EXPECT_NE(machine.run("").device().health.properties.is_partition, true);
  machine.set("current_compute_partition", "CPX");
  EXPECT_EQ(machine.run("").device().health.properties.is_partition, true);
  const Outcome fifth = machine.run(",location=0xf105");
  EXPECT_EQ(fifth.device().info.pci, "0000:f1:00.5");
  EXPECT_EQ(fifth.device().health.celsius.value().highest, 48);
}

TEST(OtherDrivers, IntelsFpgaEmulatorIsNoCard) {
  const auto kind = [](const std::string& platform) {
    return run_checks("--only memory.address.own", "gpu:accelerator=1,platform=" + platform)
        .device()
        .info.kind;
  };
  EXPECT_EQ(kind("Intel(R) FPGA Emulation Platform for OpenCL(TM)"), DeviceKind::cpu);
  EXPECT_EQ(kind("Another"), DeviceKind::accelerator);
}

TEST(OtherDrivers, AGpuUnderRusticlIsTunedAsOne) {
  const auto launches = [](const std::string& keys) {
    const std::string log = layer_log("--memory 1M", "gpu:" + keys + ";trace:call=none");
    return log.substr(log.rfind("launch sweep_verify"));
  };
  EXPECT_EQ(launches("platform=rusticl"), launches("own_local=1"));
  EXPECT_NE(launches("platform=rusticl"), launches("own_local=0"));
}

TEST(OtherDrivers, IntelsBuffersAreNotCompressedAndADriverThatRefusesTheFlagStillWorks) {
  EXPECT_THAT(layer_log("", "gpu:vendor=Intel(R) Corporation;compressing"),
              testing::AllOf(HasSubstr("uncompressed buffer"), Not(HasSubstr("\ncompressed buffer"))));
  EXPECT_THAT(layer_log("", "gpu;compressing"), Not(HasSubstr("uncompressed")));
  EXPECT_EQ(run_briefly("", with_faults("gpu:vendor=Intel")).exit_code, 0);  // PoCL refuses it
}

TEST(OtherDrivers, DoctorNamesIntelsVariable) {
  EXPECT_THAT(run_gpuvet("doctor", {{"ZE_AFFINITY_MASK", "3"}}).out, HasSubstr("ZE_AFFINITY_MASK"));
}

TEST(OtherDrivers, AnIntegratedNvidiaGpuSharesTheHostsMemoryAndSoIsNotBusy) {
  const auto run = [](const std::string& keys) {
    return run_gpuvet("--only memory.address.own --format json", with_faults("gpu:display=0,free=4M" + keys));
  };
  EXPECT_EQ(run(",integrated=1").codes(), Words{});
  EXPECT_EQ(run("").codes(), Words{"memory-busy"});
}

TEST(OtherDrivers, LibrariesThatKubernetesMountsAreFoundByTheirBareNames) {
  const SampleMachine machine;
  machine.write("vendors/nvidia.icd", "libmounted.so.1\n");
  Environment environment = machine.environment();
  environment["OCL_ICD_VENDORS"] = machine / "vendors";
  EXPECT_EQ(run_briefly("", environment).codes(), Words{"no-device"});
  const std::filesystem::path mounted = machine / "usr/local/nvidia/lib64";
  std::filesystem::create_directories(mounted);
  std::filesystem::create_symlink(pocl_file(), mounted / "libmounted.so.1");
  std::filesystem::create_symlink(std::filesystem::path(pocl_file()).parent_path() / "pocl",
                                  mounted / "pocl");
  std::filesystem::create_symlink("/usr/share", machine / "usr/local/share");  // PoCL looks beside itself
  std::filesystem::create_symlink(GPUVET_BINARY_DIR "/tests/fake_nvml/libnvidia-ml.so.1",
                                  mounted / "libnvidia-ml.so.1");
  EXPECT_EQ(run_briefly("", environment).device().health.properties.source, "NVML");
}

}  // namespace
}  // namespace gpuvet::test
