#include <gtest/gtest.h>

#include "sensors/sensors.hpp"
#include "support/scratch.hpp"

namespace gpuvet::test {
namespace {

struct Sysfs : testing::Test {
  Scratch root;

  Sysfs() { put("mem_info_vram_total", "17163091968\n"); }
  void put(const std::string& file, const std::string& text) const {
    root.write("sys/bus/pci/devices/0000:03:00.0/" + file, text);
  }
  [[nodiscard]] sensors::Occupancy occupancy() const {
    return sensors::open_sysfs({.pci = "0000:03:00.0"}, root.path())->occupancy();
  }
};

TEST_F(Sysfs, FreeMemoryIsTheTotalLessWhatIsUsed) {
  put("mem_info_vram_used", "163091968\n");
  EXPECT_EQ(occupancy().free_bytes, 17'000'000'000U);
}

TEST_F(Sysfs, AMissingOrImpossibleCounterMeansUnknown) {
  EXPECT_FALSE(occupancy().free_bytes);
  put("mem_info_vram_used", "99999999999\n");
  EXPECT_FALSE(occupancy().free_bytes);
}

TEST_F(Sysfs, ADisplayIsUnknownWithoutDrmAndAttachedOnlyWhenConnected) {
  EXPECT_EQ(occupancy().display, std::nullopt);
  put("drm/card0/card0-DP-1/status", "disconnected\n");
  EXPECT_EQ(occupancy().display, false);
  put("drm/card0/card0-DP-2/status", "connected\n");
  EXPECT_EQ(occupancy().display, true);
}

TEST_F(Sysfs, ACardIsNeverGivenAnothersFiles) {
  EXPECT_FALSE(sensors::open_sysfs({.pci = "0000:04:00.0"}, root.path()));
  EXPECT_FALSE(sensors::open_sysfs({}, root.path()));
}

}  // namespace
}  // namespace gpuvet::test
