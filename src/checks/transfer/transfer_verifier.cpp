#include "checks/transfer/transfer_verifier.hpp"

#include <fmt/format.h>

namespace gpuvet::transfer {

TransferVerifier::TransferVerifier(CheckContext& context)
    : context_(context), sweeper_(context.device(), context.tracker()) {
  memory::Canary canary(context.device(), sweeper_);
  // Nothing tells here whether the link or that block of memory did it, and the link is blamed only on proof.
  report(Place::on_device,
         canary.prove({memory::Operation::verify, memory::Pattern::random(context.seed())}, context.seed()));
}

void TransferVerifier::make(const cl::Buffer& buffer, const Payload& payload) {
  sweeper_.run({memory::Operation::write, payload.pattern()}, payload.spans(buffer));
}

memory::Mismatches TransferVerifier::compare(const cl::Buffer& buffer, const Payload& payload) {
  return sweeper_.gather({memory::Operation::verify, payload.pattern()}, payload.spans(buffer),
                         [&](const memory::Mismatches& so_far) { context_.saw(so_far.tally, {}); });
}

// The link is blamed only if the same memory holds the same data well when a kernel writes it.
void TransferVerifier::verify_sent(const cl::Buffer& buffer, const Payload& payload) {
  memory::Mismatches found = compare(buffer, payload);
  context_.verified(payload.size_bytes());
  if (found.tally.words == 0) return;
  make(buffer, ~payload);
  make(buffer, payload);
  const bool bad_memory = compare(buffer, payload).tally.words > 0;
  report(bad_memory ? Place::on_device : Place::to_device, std::move(found));
}

// The link is blamed only if the data is right where it came from.
void TransferVerifier::verify_received(const cl::Buffer& buffer, const Payload& payload,
                                       memory::Mismatches found) {
  context_.verified(payload.size_bytes());
  if (found.tally.words == 0) return;
  context_.saw(found.tally, found.faults);
  const bool bad_memory = compare(buffer, payload).tally.words > 0;
  report(bad_memory ? Place::on_device : Place::from_device, std::move(found));
}

void TransferVerifier::verify_copied(const cl::Buffer& buffer, const Payload& payload) {
  report(Place::on_device, compare(buffer, payload));
  context_.verified(payload.size_bytes());
}

void TransferVerifier::report(Place place, memory::Mismatches found) {
  if (found.tally.words == 0) return;
  constexpr std::array counts{&ErrorSources::to_device, &ErrorSources::from_device, &ErrorSources::on_device};
  constexpr std::array places{"on the way to the device", "on the way from the device", "inside the device"};
  const auto index = static_cast<std::size_t>(place);
  context_.metrics().errors.*counts.at(index) += found.tally.words;
  for (Fault& fault : found.faults) {
    fault.region_offset.reset();
    fault.detail = fmt::format("offset {:#x} (spoiled {})", fault.offset, places.at(index));
  }
  context_.found(found.tally, std::move(found.faults));
}

}  // namespace gpuvet::transfer
