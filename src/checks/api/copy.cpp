// The driver's copies of small and unaligned pieces.
#include "checks/api/cases.hpp"
#include "checks/api/checks.hpp"

namespace gpuvet::api {
namespace {

void try_copies(Trial& trial, bool within, bool shifted) {
  constexpr std::size_t start = 8192;
  const Mirror to = trial.create(2 * start);
  const Mirror from = within ? to : trial.create(usual_bytes);
  for (const Piece& piece : scattered_pieces(trial.dice())) {
    trial.copy(from, piece, to, start + piece.offset + (shifted ? 1 + trial.dice().below(15) : 0));
  }
  trial.read(to, to.whole(), trial.next_mode());
  if (!within) trial.read(from, from.whole(), trial.next_mode());
}

}  // namespace

Check copy_check() {
  return round_trip_check("api.copy", "copies between buffers and within one", 0.005,
                          {{"between.level", [](Trial& trial) { try_copies(trial, false, false); }},
                           {"between.shifted", [](Trial& trial) { try_copies(trial, false, true); }},
                           {"within.level", [](Trial& trial) { try_copies(trial, true, false); }},
                           {"within.shifted", [](Trial& trial) { try_copies(trial, true, true); }}});
}

}  // namespace gpuvet::api
