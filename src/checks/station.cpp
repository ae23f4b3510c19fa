#include "checks/station.hpp"

#include "checks/memory/region.hpp"

namespace gpuvet {

Station::Station(opencl::Device& device, MemoryRequest request, Emit emit)
    : device_(device),
      request_(request),
      emit_(std::move(emit)),
      ledger_(device),
      sensors_(sensors::open_source(device.info())) {}

Station::~Station() = default;

memory::Region& Station::region() {
  if (!region_) region_ = std::make_unique<memory::Region>(*this);
  return *region_;
}

void Station::reopen_region() {
  if (region_) region_->release();
}

}  // namespace gpuvet
