// A mapping must show what the device last wrote, and the device must see what was written to it.
#include <fmt/format.h>

#include "checks/api/cases.hpp"
#include "checks/api/checks.hpp"
#include "checks/api/flags.hpp"

namespace gpuvet::api {
namespace {

void visit_mapping(Trial& trial, const Mirror& buffer, Piece piece, cl_map_flags access) {
  const opencl::Device& device = trial.device();
  const bool blocking = trial.next_mode() == Mode::blocking;
  cl::Event mapped;
  void* host = device.queue().enqueueMapBuffer(buffer.buffer, blocking ? CL_TRUE : CL_FALSE, access,
                                               piece.offset, piece.size_bytes, nullptr, &mapped);
  if (!blocking) device.wait(mapped);
  const std::span view(static_cast<std::uint8_t*>(host), piece.size_bytes);
  const std::span<std::uint8_t> record = buffer.at(piece);
  const bool invalidated = access == CL_MAP_WRITE_INVALIDATE_REGION;
  if (!invalidated) {
    trial.compare(record, view,
                  {buffer.number, piece.offset,
                   fmt::format("a mapping of {} bytes at {}", piece.size_bytes, piece.offset)});
  }
  if (access != CL_MAP_READ) {
    // What the host does not write must survive, unless it was given up.
    for (std::size_t at = invalidated ? 0 : view.size() / 2; at < view.size(); ++at)
      view[at] = record[at] ^= 0xff;
  }
  device.queue().enqueueUnmapMemObject(buffer.buffer, host);
}

void try_mappings(Trial& trial, cl_mem_flags flags, cl_map_flags access) {
  const Mirror buffer = trial.create(usual_bytes, flags);
  const Mirror spare = trial.create(usual_bytes);
  // By a kernel, so that any copy that the driver keeps on the host is stale.
  trial.relay(spare, spare.whole(), buffer, 0);
  trial.write(spare, spare.whole(), Mode::blocking);
  for (const Piece& piece : scattered_pieces(trial.dice())) visit_mapping(trial, buffer, piece, access);
  trial.relay(buffer, buffer.whole(), spare, 0);
  trial.read(spare, spare.whole(), Mode::blocking);
}

}  // namespace

Check map_check() {
  const std::vector<FlagMix> accesses{
      {"read", CL_MAP_READ}, {"write", CL_MAP_WRITE}, {"invalidate", CL_MAP_WRITE_INVALIDATE_REGION}};
  const std::vector<FlagMix> pointers{
      {"plain", 0}, {"use", CL_MEM_USE_HOST_PTR}, {"alloc", CL_MEM_ALLOC_HOST_PTR}};
  std::vector<RoundTrip> cases;
  for (const FlagMix& access : accesses) {
    for (const FlagMix& pointer : pointers) {
      cases.push_back(
          {access.name + "." + pointer.name,
           [map = access.flags, flags = pointer.flags](Trial& trial) { try_mappings(trial, flags, map); }});
    }
  }
  return round_trip_check("api.map", "mappings for reading and for writing", 0.03, cases);
}

}  // namespace gpuvet::api
