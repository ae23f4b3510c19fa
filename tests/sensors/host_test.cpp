#include "sensors/host.hpp"

#include <gtest/gtest.h>

#include "base/quantity.hpp"
#include "support/scratch.hpp"

namespace gpuvet::test {
namespace {

struct HostMemory : testing::Test {
  Scratch root;

  HostMemory() { root.write("proc/meminfo", "MemTotal:  16777216 kB\nMemAvailable:   8388608 kB\n"); }
  void put(const std::string& file, std::uint64_t bytes, const std::string& label = "") const {
    root.write("sys/fs/cgroup/" + file, label + std::to_string(bytes) + "\n");
  }
  [[nodiscard]] std::optional<std::uint64_t> available() const {
    return sensors::available_host_bytes(root.path());
  }
};

TEST_F(HostMemory, WithoutALimitItIsWhatTheKernelCallsAvailable) {
  root.write("proc/self/cgroup", "0::/job\n");
  root.write("sys/fs/cgroup/job/memory.max", "max\n");
  EXPECT_EQ(available(), 8 * gib);
}

TEST_F(HostMemory, AVersion2AncestorsLimitBindsAndItsIdleCacheCountsAsFree) {
  root.write("proc/self/cgroup", "0::/job/step:0\n");
  put("job/step:0/memory.max", 6 * gib);
  put("job/memory.max", 4 * gib);
  put("job/memory.current", 3 * gib);
  put("job/memory.stat", gib, "active_file 7\ninactive_file ");
  EXPECT_EQ(available(), 2 * gib);
}

TEST_F(HostMemory, AVersion1LimitBindsInAContainerThatSeesOnlyItsOwnGroup) {
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  put("memory/memory.limit_in_bytes", 3 * gib);
  put("memory/memory.usage_in_bytes", 2 * gib);
  put("memory/memory.stat", gib, "inactive_file 7\ntotal_inactive_file ");
  EXPECT_EQ(available(), 2 * gib);
}

TEST_F(HostMemory, AGroupOverItsLimitLeavesNothing) {
  root.write("proc/self/cgroup", "0::/\n");
  put("memory.max", gib);
  put("memory.current", 2 * gib);
  EXPECT_EQ(available(), 0U);
}

TEST_F(HostMemory, AGarbledFileMeansUnknown) {
  root.write("proc/meminfo", "MemAvailable: lots\n");
  EXPECT_FALSE(available());
}

TEST(PciCards, OnlyGpuVendorsDisplayControllersAndAcceleratorsAreListed) {
  const Scratch root;
  const auto add = [&](const std::string& address, const char* vendor, const char* type) {
    root.write("sys/bus/pci/devices/" + address + "/vendor", vendor);
    root.write("sys/bus/pci/devices/" + address + "/class", type);
  };
  add("0000:01:00.0", "0x10de\n", "0x030200\n");
  add("0000:01:00.1", "0x10de\n", "0x040300\n");  // its audio function
  add("0000:02:00.0", "0x1a03\n", "0x030000\n");  // a server's management console
  add("0000:03:00.0", "0x1002\n", "0x120000\n");
  add("0000:04:00.0", "0x8086\n", "0x120000\n");  // a neural processor
  std::filesystem::create_symlink("../../drivers/nouveau", root / "sys/bus/pci/devices/0000:01:00.0/driver");
  const std::vector<sensors::PciCard> cards = sensors::list_pci_cards(root.path());
  ASSERT_EQ(cards.size(), 2U);
  EXPECT_EQ(cards[0].address, "0000:01:00.0");
  EXPECT_EQ(cards[0].kernel_driver, "nouveau");
  EXPECT_EQ(cards[1].vendor, "AMD");
  EXPECT_FALSE(cards[1].kernel_driver);
}

}  // namespace
}  // namespace gpuvet::test
