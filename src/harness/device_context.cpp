#include "harness/device_context.hpp"

#include <fmt/format.h>

#include <bit>

#include "base/seed.hpp"
#include "blas/routines.hpp"
#include "blas/tile_log.hpp"
#include "device/opencl/exceptions.hpp"
#include "memory/fingerprint.hpp"
#include "memory/region.hpp"

namespace gpuvet {

DeviceContext::DeviceContext(opencl::Device& device, MemoryRequest request, Emit emit)
    : device_(device), request_(request), emit_(std::move(emit)), tracker_(device) {}

DeviceContext::~DeviceContext() = default;

memory::Region& DeviceContext::region() {
  if (!region_) {
    make_room();
    region_ = std::make_unique<memory::Region>(region_source());
  }
  return *region_;
}

memory::RegionSource DeviceContext::region_source() {
  return {device_, tracker_, request_, sensors(), emit_};
}

void DeviceContext::reopen_region() {
  if (region_) region_->release();
}

void DeviceContext::time_faults(std::uint64_t seed) {
  if (!region_ || !device_.capabilities().has_ptx() || request_.in_host || device_.info().shares_host_memory)
    return;
  const std::vector<std::uint64_t> faulty = region_->faults().offsets();
  if (faulty.size() < fewest_faulty_addresses) return;
  // They are timed again when the sample or the number of passes has doubled, which bounds the cost in a long
  // run.
  if (!std::has_single_bit(++passes_with_faults_) && faulty.size() < 2 * timed_faults_) return;
  timed_faults_ = faulty.size();
  try {
    emit(event::FaultsTimed{memory::fingerprint_faults(device_, tracker_, region_->spans(), faulty, seed)});
  } catch (const std::exception&) {
    tracker_.abandon();
    emit(event::Note{fmt::format("The faulty addresses could not be timed, so their channel is unknown: {}.",
                                 opencl::describe_exception())});
  }
}

const sensors::Monitor* DeviceContext::sensors() const {
  if (!sensors_) {
    sensors_ = std::make_shared<sensors::Monitor>(device_.info(), [](const EventBody&) {});
  }
  return sensors_.get();
}

void DeviceContext::offer_for_flip(const memory::Span& span, std::uint64_t seed) {
  if (!std::exchange(flip_armed_, false)) return;
  Rng rng(seed);
  const std::uint64_t offset =
      span.offset + rng.below(divide_up(span.size_bytes, memory::block_bytes)) * memory::block_bytes;
  const std::uint64_t bit = rng.below(32);
  cl_uint word = 0;
  device_.read(span.buffer, offset, sizeof word, &word);
  word ^= 1U << bit;
  device_.write(span.buffer, offset, sizeof word, &word);
  emit(event::Injected{
      fmt::format("bit {} at offset {:#x} of buffer {} was flipped", bit, offset, span.buffer_number)});
}

blas::Routines& DeviceContext::routines() {
  if (!routines_) {
    routines_ = std::make_unique<blas::Routines>(
        device_.queue(), [this](const opencl::Source& source) { return device_.build(source); });
  }
  return *routines_;
}

blas::TileLog& DeviceContext::tiles() {
  if (!tiles_) tiles_ = std::make_unique<blas::TileLog>(device_);
  return *tiles_;
}

void DeviceContext::make_room() {
  region_.reset();
  if (routines_) routines_->release_scratch();
}

}  // namespace gpuvet
