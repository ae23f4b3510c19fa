#include "blas/routines.hpp"
#include "checks/burn/load.hpp"

namespace gpuvet::burn {
namespace {

class VectorLoad : public Load {
 public:
  VectorLoad(DeviceContext& device_context, NumberFormat numbers, bool matrix_units)
      : Load(numbers, matrix_units ? "fastest BLAS" : "portable", false),
        device_context_(device_context),
        matrix_units_(matrix_units) {}

  [[nodiscard]] std::vector<ProductSize> sizes() const override {
    std::vector<ProductSize> all;
    for (std::uint32_t order = 64; order <= 4096; order *= 2) {
      if (order > 64) all.push_back({order, order / 2, order});
      all.push_back({order, order, order});
    }
    all.push_back({full_rows(device_context_.device()), full_columns, 8192});
    return all;
  }

  [[nodiscard]] std::uint64_t scratch_bytes(const ProductSize& size) const override {
    return device_context_.routines().scratch_bytes(call_for(size, {}, {}));
  }

  // The matrix instructions of fp64 round as a chain of fma does.
  [[nodiscard]] std::optional<blas::Summation> summation(const ProductSize& size) const override {
    if (is_integer(format)) return std::nullopt;
    return blas::Summation{.rounding = {blas::instruction_for(format, 1)},
                           .stretch = device_context_.routines().terms_at_once(call_for(size, {}, {})),
                           .is_confirmed = device_context_.device().capabilities().is_confirmed()};
  }

  void enqueue(const ProductSize& size, const Operands& operands, const memory::Span& result,
               std::uint32_t shift) override {
    device_context_.routines().enqueue(
        call_for(size, operands, result),
        {.tracker = &device_context_.tracker(), .tile_shift = shift, .tiles = &device_context_.tiles()});
  }

 private:
  [[nodiscard]] blas::Call call_for(const ProductSize& size, const Operands& operands,
                                    const memory::Span& result) const {
    return {.type = traits_of(format).result,
            .layout = blas::Layout::row_major,
            .transpose_a = blas::Transpose::transpose,
            .m = size.rows,
            .n = size.columns,
            .k = size.depth,
            .a = {operands.left(), 0, size.rows},
            .b = {operands.right(), 0, size.columns},
            .c = {result.buffer(), result.offset / result_bytes(format), size.columns},
            .matrix_units = matrix_units_};
  }

  DeviceContext& device_context_;
  bool matrix_units_;
};

}  // namespace

std::unique_ptr<Load> vector_load(DeviceContext& device_context, NumberFormat format, bool matrix_units) {
  return std::make_unique<VectorLoad>(device_context, format, matrix_units);
}

}  // namespace gpuvet::burn
