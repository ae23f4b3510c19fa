// Round trips through a buffer of each mix of memory flags, by every way in and out that the mix allows.
#include "checks/api/flags.hpp"

#include "checks/api/cases.hpp"
#include "checks/api/checks.hpp"

namespace gpuvet::api {
namespace {

void try_flags(Trial& trial, cl_mem_flags flags) {
  const Mirror buffer = trial.create(usual_bytes, flags);
  const Mirror spare = trial.create(usual_bytes);
  write_pieces(trial, buffer, spare);
  if (buffer.kernel_writes()) trial.relay(spare, {1, 301}, buffer, 131);
  read_pieces(trial, buffer, spare);
  if (!buffer.kernel_reads()) return;
  if (!buffer.host_reads()) trial.write(spare, spare.whole(), Mode::blocking);  // it holds the answer
  trial.relay(buffer, buffer.whole(), spare, 0);
  trial.read(spare, spare.whole(), Mode::blocking);
}

}  // namespace

std::vector<FlagMix> flag_mixes() {
  const std::vector<FlagMix> device_access{{"default", 0},
                                           {"read_write", CL_MEM_READ_WRITE},
                                           {"read_only", CL_MEM_READ_ONLY},
                                           {"write_only", CL_MEM_WRITE_ONLY}};
  const std::vector<FlagMix> host_pointer{{"plain", 0},
                                          {"use", CL_MEM_USE_HOST_PTR},
                                          {"alloc", CL_MEM_ALLOC_HOST_PTR},
                                          {"copy", CL_MEM_COPY_HOST_PTR},
                                          {"alloc_copy", CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR}};
  const std::vector<FlagMix> host_access{{"host_any", 0},
                                         {"host_read_only", CL_MEM_HOST_READ_ONLY},
                                         {"host_write_only", CL_MEM_HOST_WRITE_ONLY},
                                         {"host_no_access", CL_MEM_HOST_NO_ACCESS}};
  std::vector<FlagMix> mixes;
  for (const FlagMix& device : device_access) {
    for (const FlagMix& pointer : host_pointer) {
      for (const FlagMix& host : host_access) {
        mixes.push_back(
            {device.name + "." + pointer.name + "." + host.name, device.flags | pointer.flags | host.flags});
      }
    }
  }
  return mixes;
}

void write_pieces(Trial& trial, const Mirror& buffer, const Mirror& spare) {
  if (!buffer.host_writes()) trial.write(spare, spare.whole(), Mode::blocking);
  for (const Piece& piece : scattered_pieces(trial.dice())) {
    if (buffer.host_writes()) {
      trial.write(buffer, piece, trial.next_mode());
    } else {
      trial.copy(spare, piece, buffer, piece.offset);
    }
  }
}

void read_pieces(Trial& trial, const Mirror& buffer, const Mirror& spare) {
  if (buffer.host_reads()) {
    for (const Piece& piece : scattered_pieces(trial.dice())) trial.read(buffer, piece, trial.next_mode());
    return trial.read(buffer, buffer.whole(), Mode::blocking);
  }
  trial.write(spare, spare.whole(), Mode::blocking);
  trial.copy(buffer, buffer.whole(), spare, 0);
  trial.read(spare, spare.whole(), Mode::blocking);
}

Check flags_check() {
  std::vector<RoundTrip> cases;
  for (const FlagMix& mix : flag_mixes()) {
    cases.push_back({mix.name, [flags = mix.flags](Trial& trial) { try_flags(trial, flags); }});
  }
  return round_trip_check("api.flags", "round trips through buffers of every valid mix of memory flags", 0.15,
                          cases);
}

}  // namespace gpuvet::api
