#include "checks/station.hpp"

#include "blas/routines.hpp"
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
  if (!region_) {
    make_room();
    region_ = std::make_unique<memory::Region>(*this);
  }
  return *region_;
}

void Station::reopen_region() {
  if (region_) region_->release();
}

blas::Routines& Station::routines() {
  if (!routines_) {
    routines_ = std::make_unique<blas::Routines>(
        device_.queue(), [this](const opencl::Source& source) { return device_.build(source); });
  }
  return *routines_;
}

void Station::make_room() {
  region_.reset();
  if (routines_) routines_->release_scratch();
}

}  // namespace gpuvet
