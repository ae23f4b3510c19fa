// Reads a result back a few lines at a time.
#pragma once

#include "checks/blas/faults.hpp"

namespace gpuvet::blas {

// A row or a column, whichever is contiguous in memory.
struct Line {
  bool down = true;
  std::size_t index = 0;
  std::size_t length = 0;
  std::vector<std::uint64_t> parts;  // of each element in turn

  [[nodiscard]] std::size_t row(std::size_t along) const { return down ? along : index; }
  [[nodiscard]] std::size_t column(std::size_t along) const { return down ? index : along; }
};

// It has no checkpoint, since a run that stopped half-way through a result would lose the wrong words seen.
class Reader {
 public:
  // Words outside the matrix that have lost their poison go to `guards`, unless that is null.
  Reader(CheckContext& context, const Stored& stored, Faults* guards)
      : context_(context), stored_(stored), guards_(guards) {}

  // Null after the last. A line lasts until the next call.
  const Line* next();

 private:
  void read_chunk();
  void verify_guards(std::uint64_t from_word, std::uint64_t to_word);

  CheckContext& context_;
  const Stored& stored_;
  Faults* guards_;
  Line line_{stored_.runs_down(), 0, stored_.extent().length};
  std::size_t lines_ = stored_.extent().lines;
  std::int64_t along_step_ = line_.down ? stored_.view.row_step : stored_.view.column_step;
  std::int64_t line_step_ = line_.down ? stored_.view.column_step : stored_.view.row_step;
  std::uint64_t element_words_ = element_bytes(stored_.type) / 4;
  std::size_t taken_ = 0;  // lines, in the order of their addresses
  std::size_t held_ = 0;
  std::uint64_t chunk_start_ = 0;  // in words
  std::vector<std::uint32_t> chunk_;
};

// Compares each element for which `expected(row, column)` gives a value, with -0 equal to +0.
template <class Expected>
void compare_elements(Reader reader, const Stored& stored, Faults& faults, Expected expected) {
  const std::size_t parts = parts_of(stored.type);
  while (const Line* line = reader.next()) {
    for (std::size_t along = 0; along < line->length; ++along) {
      const std::optional<Scalar> element = expected(line->row(along), line->column(along));
      for (std::size_t part = 0; element && part < parts; ++part) {
        const double wanted = part == 0 ? element->real() : element->imag();
        const std::uint64_t actual = line->parts[along * parts + part];
        if (value_of(stored.type, actual) == wanted) continue;
        faults.add_part(stored.address(line->row(along), line->column(along)), part,
                        bits_of(stored.type, wanted), actual);
      }
    }
  }
}

}  // namespace gpuvet::blas
