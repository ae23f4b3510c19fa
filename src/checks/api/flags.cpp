// Round trips through a buffer of each mix of memory flags, by every way in and out that the mix allows.
#include "checks/api/flags.hpp"

#include "checks/api/cases.hpp"

namespace gpuvet::api {
namespace {

void try_flags(ApiCase& api_case, cl_mem_flags flags) {
  const ShadowBuffer buffer = api_case.create(usual_bytes, flags);
  const ShadowBuffer spare = api_case.create(usual_bytes);
  write_pieces(api_case, buffer, spare);
  if (buffer.kernel_writes()) api_case.relay(spare, {1, 301}, buffer, 131);
  read_pieces(api_case, buffer, spare);
  if (!buffer.kernel_reads()) return;
  if (!buffer.host_reads()) api_case.write(spare, spare.whole(), Mode::blocking);  // it holds the answer
  api_case.relay(buffer, buffer.whole(), spare, 0);
  api_case.read(spare, spare.whole(), Mode::blocking);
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

void write_pieces(ApiCase& api_case, const ShadowBuffer& buffer, const ShadowBuffer& spare) {
  if (!buffer.host_writes()) api_case.write(spare, spare.whole(), Mode::blocking);
  for (const Piece& piece : scattered_pieces(api_case.rng())) {
    if (buffer.host_writes()) {
      api_case.write(buffer, piece, api_case.next_mode());
    } else {
      api_case.copy(spare, piece, buffer, piece.offset);
    }
  }
}

void read_pieces(ApiCase& api_case, const ShadowBuffer& buffer, const ShadowBuffer& spare) {
  if (buffer.host_reads()) {
    for (const Piece& piece : scattered_pieces(api_case.rng()))
      api_case.read(buffer, piece, api_case.next_mode());
    return api_case.read(buffer, buffer.whole(), Mode::blocking);
  }
  api_case.write(spare, spare.whole(), Mode::blocking);
  api_case.copy(buffer, buffer.whole(), spare, 0);
  api_case.read(spare, spare.whole(), Mode::blocking);
}

Check flags_check() {
  std::vector<RoundTrip> cases;
  for (const FlagMix& mix : flag_mixes()) {
    cases.push_back({mix.name, [flags = mix.flags](ApiCase& api_case) { try_flags(api_case, flags); }});
  }
  Check check = round_trip_check(
      "api.flags", "round trips through buffers of every valid mix of memory flags", 0.15, cases);
  check.programs = [](const opencl::Device&, Level) { return std::vector{relay_source()}; };
  return check;
}

}  // namespace gpuvet::api
