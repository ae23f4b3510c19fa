#include "blas/routines.hpp"
#include "checks/burn/load.hpp"

namespace gpuvet::burn {
namespace {

class VectorLoad : public Load {
 public:
  VectorLoad(Station& station, Format numbers, bool matrix_units)
      : Load(numbers, matrix_units ? "fastest BLAS" : "portable", false),
        station_(station),
        matrix_units_(matrix_units) {}

  [[nodiscard]] std::vector<Shape> shapes() const override {
    std::vector<Shape> all;
    for (std::uint32_t order = 64; order <= 4096; order *= 2) {
      if (order > 64) all.push_back({order, order / 2, order});
      all.push_back({order, order, order});
    }
    return all;
  }

  [[nodiscard]] std::uint64_t scratch_bytes(const Shape& shape) const override {
    return station_.routines().scratch_bytes(call_for(shape, {}, {}));
  }

  std::optional<Placement> enqueue(const Shape& shape, const Operands& operands, const memory::Span& result,
                                   std::uint32_t shift) override {
    station_.routines().enqueue(call_for(shape, operands, result),
                                {.ledger = &station_.ledger(), .tile_shift = shift});
    return std::nullopt;
  }

 private:
  [[nodiscard]] blas::Call call_for(const Shape& shape, const Operands& operands,
                                    const memory::Span& result) const {
    return {.type = format == Format::fp32   ? blas::Type::s
                    : format == Format::fp64 ? blas::Type::d
                                             : blas::Type::i,
            .layout = blas::Layout::row_major,
            .transpose_b = blas::Transpose::transpose,
            .m = shape.rows,
            .n = shape.columns,
            .k = shape.depth,
            .a = {operands.left(), 0, shape.depth},
            .b = {operands.right(), 0, shape.depth},
            .c = {result.buffer(), result.offset / result_bytes(format), shape.columns},
            .matrix_units = matrix_units_};
  }

  Station& station_;
  bool matrix_units_;
};

}  // namespace

std::unique_ptr<Load> vector_load(Station& station, Format format, bool matrix_units) {
  return std::make_unique<VectorLoad>(station, format, matrix_units);
}

}  // namespace gpuvet::burn
