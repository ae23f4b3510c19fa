// One transfer to the device, then one from it. The checks differ in how the data is carried.
#pragma once

#include "checks/transfer/payload.hpp"
#include "harness/check_context.hpp"

namespace gpuvet::transfer {

using Move = std::function<Seconds(const cl::Buffer&)>;

// All start on an idle queue, and return when the data has arrived, with the time that counts.
struct TransferMethod {
  std::function<Seconds(const cl::Buffer&, const Payload&)> send;
  // Leaves in its last argument what the host found wrong.
  std::function<Seconds(const cl::Buffer&, const Payload&, memory::Mismatches&)> receive;
  // Sends the same data again, without the host's touching it.
  Move resend;
  // In each round. Only the last time in each direction counts.
  int sends = 1;
  int receives = 1;
  bool gives_latencies = false;  // its times are those of one small piece, and make no rate
};

// A method that fills `host` before each `write` from it, and compares it after each `read` into it.
TransferMethod through(CheckContext& context, void* host, Move write, Move read,
                       Payload::Reader reader = Payload::Reader::card);

// Runs the check's rounds, and reports their figures.
void round_trips(CheckContext& context, std::uint64_t size_bytes, const TransferMethod& method);

}  // namespace gpuvet::transfer
