// A sub-buffer and its parent are the same bytes, whichever of them a command names.
#include "checks/api/cases.hpp"
#include "checks/api/checks.hpp"

namespace gpuvet::api {
namespace {

// Two sub-buffers, with guard bytes before, between and after them. Using a parent and its sub-buffer at
// once is undefined, so the cases settle before they turn from one to the other.
struct Family {
  Mirror parent;
  Mirror first;
  Mirror second;
};

RoundTrip family_case(std::string name, void (*body)(Trial&, const Family&)) {
  return {std::move(name), [body](Trial& trial) {
            const std::size_t step = alignment_bytes(trial.device().handle());
            const std::size_t origin = step * (1 + trial.dice().below(3));
            const std::size_t stride = step * (usual_bytes / step + 2);
            const Mirror parent = trial.create(origin + 2 * stride);
            trial.settle();
            const Family family{parent, trial.carve(parent, {origin, usual_bytes}),
                                trial.carve(parent, {origin + stride, usual_bytes})};
            body(trial, family);
            trial.settle();
            trial.read(parent, parent.whole(), Mode::blocking);
          }};
}

void write_child(Trial& trial, const Family& family) {
  for (const Piece& piece : scattered_pieces(trial.dice()))
    trial.write(family.first, piece, trial.next_mode());
}

void read_child(Trial& trial, const Family& family) {
  // The first read would fill any copy that the driver keeps for the sub-buffer.
  trial.read(family.first, family.first.whole(), Mode::blocking);
  trial.write(family.parent, family.parent.whole(), Mode::blocking);
  trial.settle();
  for (const Piece& piece : scattered_pieces(trial.dice()))
    trial.read(family.first, piece, trial.next_mode());
}

void copy_to_sibling(Trial& trial, const Family& family) {
  for (const Piece& piece : scattered_pieces(trial.dice())) {
    trial.copy(family.first, piece, family.second, piece.offset);
  }
}

void relay_to_sibling(Trial& trial, const Family& family) {
  trial.relay(family.first, family.first.whole(), family.second, 0);
}

}  // namespace

Check sub_buffers_check() {
  return round_trip_check("api.sub_buffers", "commands on sub-buffers, seen through their parent", 0.005,
                          {family_case("write", write_child), family_case("read", read_child),
                           family_case("copy", copy_to_sibling), family_case("kernel", relay_to_sibling)});
}

}  // namespace gpuvet::api
