// The kernel's files for a PCI card: amdgpu's memory counters, and DRM connectors.
#include "sensors/attribute.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet::sensors {
namespace {

class SysfsSource : public Source {
 public:
  explicit SysfsSource(std::filesystem::path card) : card_(std::move(card)) {}

  [[nodiscard]] std::string name() const override { return "sysfs"; }

  [[nodiscard]] Occupancy occupancy() const override {
    Occupancy occupancy{.display = has_display()};
    const auto total = read_number(card_ / "mem_info_vram_total");
    const auto used = read_number(card_ / "mem_info_vram_used");
    if (total && used && *used <= *total) occupancy.free_bytes = *total - *used;
    return occupancy;
  }

 private:
  [[nodiscard]] std::optional<bool> has_display() const {
    std::optional<bool> display;
    for (const std::filesystem::path& node : list_folder(card_ / "drm")) {
      if (!node.filename().string().starts_with("card")) continue;
      display = false;
      for (const std::filesystem::path& connector : list_folder(node)) {
        if (read_small_file(connector / "status") == "connected") return true;
      }
    }
    return display;
  }

  std::filesystem::path card_;
};

}  // namespace

std::unique_ptr<Source> open_sysfs(const DeviceInfo& device, const std::filesystem::path& root) {
  if (!device.pci) return nullptr;
  const std::filesystem::path card = root / "sys/bus/pci/devices" / *device.pci;
  std::error_code ignored;
  return std::filesystem::is_directory(card, ignored) ? std::make_unique<SysfsSource>(card) : nullptr;
}

}  // namespace gpuvet::sensors
