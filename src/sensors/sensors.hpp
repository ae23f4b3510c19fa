// What OpenCL cannot tell of a card. Every source is optional, and every answer may be "unknown".
#pragma once

#include <filesystem>
#include <memory>

#include "model/event.hpp"

namespace gpuvet::sensors {

using Occupancy = event::Occupied;

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Occupancy occupancy() const = 0;
};

// Any call but name() may block, so a run reads it through a Monitor.
class Card : public Source {
 public:
  [[nodiscard]] virtual CardProperties properties() const = 0;
  [[nodiscard]] virtual Sample sample() = 0;
  [[nodiscard]] virtual Counts counts() = 0;
  // Nothing for a card that has none.
  [[nodiscard]] virtual std::optional<Ports> ports() const { return std::nullopt; }
};

// Each joins by UUID or PCI address, never by order, and gives nothing for a card that it does not know.
std::unique_ptr<Card> open_nvml(const DeviceInfo& device);
std::unique_ptr<Card> open_sysfs(const DeviceInfo& device, const std::filesystem::path& root = "/");

// The first of those that knows the card, with what the machine's own records say of it.
std::unique_ptr<Card> open_source(const DeviceInfo& listed);

}  // namespace gpuvet::sensors
