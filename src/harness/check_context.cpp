#include "harness/check_context.hpp"

#include <fmt/format.h>

#include "blas/tile_log.hpp"
#include "harness/memory.hpp"
#include "harness/reproducer.hpp"

namespace gpuvet {

CheckContext::CheckContext(DeviceContext& device_context, Assignment assignment)
    : StepContext([&device_context](EventBody body) { device_context.emit(std::move(body)); },
                  std::move(assignment)),
      device_context_(device_context) {}

memory::Memory CheckContext::memory() { return {*this, device_context_.region().open_spans()}; }

void CheckContext::saw(const Tally& tally, std::vector<Fault> faults) {
  if (tally.words == 0 && unexplained_.tally.words == 0) return;
  faults.resize(std::min(faults.size(), room_for_faults()));
  unexplained_ = {end_.check, tally, std::move(faults)};
  // Once some are in the report, a flood of wrong words need not be sent twice.
  if (!units_.has_wrong_results()) emit_(event::FaultsSeen{unexplained_});
}

void CheckContext::found(const Tally& tally, std::vector<Fault> faults, Agreement agreement) {
  if (tally.words == 0) return;
  units_.add_wrong_result(agreement);
  faults.resize(std::min(faults.size(), room_for_faults()));
  listed_ += faults.size();
  end_.status = std::max(end_.status, Status::fail);
  emit_(event::FaultsFound{end_.check, tally, std::move(faults), load_percent_, agreement});
  unexplained_ = {};
  if (monotonic_now() - sample_asked_ < Seconds(1)) return;
  sample_asked_ = monotonic_now();
  device_context_.sensors()->sample_soon();
}

void CheckContext::count_tiles() {
  for (const std::uint32_t unit : device_context_.tiles().units()) units_.add(unit, 0);
}

std::string CheckContext::trace_to_unit(const cl::Buffer& result, std::uint64_t offset) {
  return trace_to_unit(device_context_.tiles().unit_of(result, offset));
}

std::string CheckContext::trace_to_unit(std::optional<std::uint32_t> unit) {
  if (!unit) return "";
  units_.add(*unit, 1);
  return fmt::format(" from compute unit {}", *unit);
}

void CheckContext::offer(const Reproducer& reproducer) {
  has_reproducer_ = true;
  emit_(event::Reproduced{end_.check, reproducer.program_text(device())});
}

event::CheckFinished CheckContext::outcome() const {
  event::CheckFinished end = StepContext::outcome();
  units_.report(end);
  return end;
}

}  // namespace gpuvet
