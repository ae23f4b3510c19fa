#include "checks/station.hpp"

#include <fmt/format.h>

#include "blas/routines.hpp"
#include "checks/memory/region.hpp"
#include "model/seed.hpp"

namespace gpuvet {

Station::Station(opencl::Device& device, MemoryRequest request, Emit emit)
    : device_(device), request_(request), emit_(std::move(emit)), ledger_(device) {}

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

const sensors::Monitor* Station::sensors() const {
  if (!sensors_) {
    sensors_ = std::make_shared<sensors::Monitor>(
        [info = device_.info()] { return sensors::open_source(info); }, [](const EventBody&) {});
  }
  return sensors_.get();
}

void Station::offer_for_flip(const memory::Span& span, std::uint64_t seed) {
  if (!std::exchange(flip_armed_, false)) return;
  Dice dice(seed);
  const std::uint64_t offset =
      span.offset + dice.below(divide_up(span.size_bytes, memory::block_bytes)) * memory::block_bytes;
  const std::uint64_t bit = dice.below(32);
  cl_uint word = 0;
  device_.read(span.buffer, offset, sizeof word, &word);
  word ^= 1U << bit;
  device_.write(span.buffer, offset, sizeof word, &word);
  emit(event::Injected{
      fmt::format("bit {} at offset {:#x} of buffer {} was flipped", bit, offset, span.buffer_number)});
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
