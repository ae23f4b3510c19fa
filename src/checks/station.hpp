// What lasts from one check to the next on a device.
#pragma once

#include <memory>

#include "opencl/device.hpp"
#include "opencl/ledger.hpp"
#include "sensors/sensors.hpp"

namespace gpuvet {

namespace blas {
class Routines;
}
namespace memory {
class Region;
}

class Station {
 public:
  Station(opencl::Device& device, MemoryRequest request, Emit emit);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  ~Station();

  [[nodiscard]] opencl::Device& device() const { return device_; }
  [[nodiscard]] opencl::Ledger& ledger() { return ledger_; }
  [[nodiscard]] const MemoryRequest& request() const { return request_; }
  [[nodiscard]] const sensors::Source* sensors() const { return sensors_.get(); }
  void emit(EventBody body) const { emit_(std::move(body)); }

  // The memory under test. It is taken at the first call, and kept until make_room().
  memory::Region& region();
  // Ends any hold on a part of it.
  void reopen_region();

  [[nodiscard]] std::optional<double> power_share() const { return std::nullopt; }

  // Keeps its programs from one check to the next.
  blas::Routines& routines();

  // Gives back the region and the routines' scratch memory.
  void make_room();

 private:
  opencl::Device& device_;
  MemoryRequest request_;
  Emit emit_;
  opencl::Ledger ledger_;
  std::unique_ptr<sensors::Source> sensors_;
  std::unique_ptr<memory::Region> region_;
  std::unique_ptr<blas::Routines> routines_;
};

}  // namespace gpuvet
