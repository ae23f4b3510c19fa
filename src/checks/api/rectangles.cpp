// Reads, writes and copies of rectangles and boxes, which must leave the bytes between their rows alone.
#include <algorithm>
#include <array>

#include "checks/api/cases.hpp"
#include "checks/api/checks.hpp"

namespace gpuvet::api {
namespace {

using Triple = std::array<std::size_t, 3>;

struct Shape {
  const char* name;
  bool deep;
  bool packed;  // the pitches are left to the driver
};

// Where a region lies in a block of bytes.
struct Layout {
  Triple origin{};
  std::size_t row_pitch = 0;  // both as the driver is told them
  std::size_t slice_pitch = 0;
  std::size_t size_bytes = 0;
  std::vector<std::size_t> rows;  // the offset of each of the region's
};

Triple draw_region(Dice& dice, const Shape& shape) {
  return {1 + dice.below(70), 2 + dice.below(6), shape.deep ? 2 + dice.below(3) : 1};
}

Layout draw_layout(Dice& dice, const Shape& shape, const Triple& region) {
  const auto slack = [&] { return shape.packed ? 0 : 1 + dice.below(5); };
  Layout layout{.origin = {slack(), slack(), shape.deep ? 1 + dice.below(2) : 0}};
  const Triple& origin = layout.origin;
  const std::size_t row = origin[0] + region[0] + slack();
  const std::size_t slice = row * (origin[1] + region[1] + slack());
  if (!shape.packed) {
    layout.row_pitch = row;
    layout.slice_pitch = slice;
  }
  layout.size_bytes = slice * (origin[2] + region[2] + 1);
  for (std::size_t z = origin[2]; z < origin[2] + region[2]; ++z) {
    for (std::size_t y = origin[1]; y < origin[1] + region[1]; ++y) {
      layout.rows.push_back(z * slice + y * row + origin[0]);
    }
  }
  return layout;
}

// One command's geometry.
struct Passage {
  Triple region;
  Layout from;
  Layout to;

  Passage(Dice& dice, const Shape& shape)
      : region(draw_region(dice, shape)),
        from(draw_layout(dice, shape, region)),
        to(draw_layout(dice, shape, region)) {}

  void apply(std::span<const std::uint8_t> source, std::span<std::uint8_t> target) const {
    for (std::size_t row = 0; row < from.rows.size(); ++row) {
      std::copy_n(&source[from.rows[row]], region[0], &target[to.rows[row]]);
    }
  }
};

void write_rectangle(Trial& trial, const Passage& way) {
  const Mirror buffer = trial.create(way.to.size_bytes);
  const Bytes data = noise(trial.dice(), way.from.size_bytes);
  way.apply(data, buffer.bytes);
  trial.send(data, trial.next_mode(),
             [&](void* host, cl_bool blocking, const std::vector<cl::Event>* after, cl::Event* done) {
               trial.device().queue().enqueueWriteBufferRect(
                   buffer.buffer, blocking, way.to.origin, way.from.origin, way.region, way.to.row_pitch,
                   way.to.slice_pitch, way.from.row_pitch, way.from.slice_pitch, host, after, done);
             });
  trial.read(buffer, buffer.whole(), Mode::blocking);
}

void read_rectangle(Trial& trial, const Passage& way) {
  const Mirror buffer = trial.create(way.from.size_bytes);
  Bytes poison = noise(trial.dice(), way.to.size_bytes);
  Bytes expected = poison;
  way.apply(complement(buffer.bytes), poison);
  way.apply(buffer.bytes, expected);
  trial.fetch(poison, expected, {buffer.number, 0, "the host's memory after a rectangle was read"},
              trial.next_mode(),
              [&](void* host, cl_bool blocking, const std::vector<cl::Event>* after, cl::Event* done) {
                trial.device().queue().enqueueReadBufferRect(
                    buffer.buffer, blocking, way.from.origin, way.to.origin, way.region, way.from.row_pitch,
                    way.from.slice_pitch, way.to.row_pitch, way.to.slice_pitch, host, after, done);
              });
}

void copy_rectangle(Trial& trial, const Passage& way) {
  const Mirror from = trial.create(way.from.size_bytes);
  const Mirror to = trial.create(way.to.size_bytes);
  way.apply(from.bytes, to.bytes);
  trial.device().queue().enqueueCopyBufferRect(from.buffer, to.buffer, way.from.origin, way.to.origin,
                                               way.region, way.from.row_pitch, way.from.slice_pitch,
                                               way.to.row_pitch, way.to.slice_pitch);
  trial.read(to, to.whole(), Mode::blocking);
}

}  // namespace

Check rectangles_check() {
  std::vector<RoundTrip> cases;
  const auto add = [&](const std::string& name, void (*command)(Trial&, const Passage&)) {
    for (const Shape shape :
         {Shape{"2d", false, false}, Shape{"3d", true, false}, Shape{"packed", true, true}}) {
      cases.push_back({name + "." + shape.name, [=](Trial& trial) {
                         // Once in each mode.
                         for (int turn = 0; turn < 2; ++turn) command(trial, Passage(trial.dice(), shape));
                       }});
    }
  };
  add("write", write_rectangle);
  add("read", read_rectangle);
  add("copy", copy_rectangle);
  return round_trip_check("api.rectangles", "reads, writes and copies of rectangles and boxes", 0.01, cases);
}

}  // namespace gpuvet::api
