// Verifies each direction by itself, and says which one spoiled the data.
#pragma once

#include "checks/transfer/payload.hpp"
#include "harness/check_context.hpp"
#include "memory/canary.hpp"

namespace gpuvet::transfer {

// Every call leaves the device's queue idle.
class TransferVerifier {
 public:
  // Proves that the verifying kernel sees a bad word.
  explicit TransferVerifier(CheckContext& context);

  // A kernel writes the payload, so that it does not cross the link.
  void make(const cl::Buffer& buffer, const Payload& payload);

  // The host has sent the payload to `buffer`, which this may overwrite.
  void verify_sent(const cl::Buffer& buffer, const Payload& payload);
  // The host has received the payload that was made in `buffer`, and has `found` these words wrong.
  void verify_received(const cl::Buffer& buffer, const Payload& payload, memory::Mismatches found);
  // The device has copied the payload to `buffer`.
  void verify_copied(const cl::Buffer& buffer, const Payload& payload);

 private:
  enum class Place { to_device, from_device, on_device };

  memory::Mismatches compare(const cl::Buffer& buffer, const Payload& payload);
  void report(Place place, memory::Mismatches found);

  CheckContext& context_;
  memory::Sweeper sweeper_;
};

}  // namespace gpuvet::transfer
