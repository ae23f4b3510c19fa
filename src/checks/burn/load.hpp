// A way to multiply on some of a device's units.
#pragma once

#include "checks/burn/numbers.hpp"
#include "harness/check_context.hpp"
#include "memory/span.hpp"

namespace gpuvet::burn {

struct Operands {
  cl::Buffer left;
  cl::Buffer right;
};

class Load {
 public:
  Load(NumberFormat numbers, std::string name, bool is_tiled)
      : format(numbers), kernel(std::move(name)), tiled(is_tiled) {}
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  virtual ~Load() = default;

  // In rising order of work. Rows and columns are multiples of 64, and depths of 32.
  [[nodiscard]] virtual std::vector<ProductSize> sizes() const = 0;
  [[nodiscard]] virtual std::uint64_t scratch_bytes(const ProductSize& /*size*/) const { return 0; }
  // Nothing for integers, and where the rounding is not known.
  [[nodiscard]] virtual std::optional<blas::Summation> summation(const ProductSize& size) const = 0;

  // The result is stored row by row. Another `shift` gives each tile to another work-group. The tiles are
  // added to the device context's log.
  virtual void enqueue(const ProductSize& size, const Operands& operands, const memory::Span& result,
                       std::uint32_t shift) = 0;

  const NumberFormat format;
  const std::string kernel;  // as the report names it
  const bool tiled;          // the operands' layout; see blas/tiles.cl
  // Whether a real card has confirmed the kernel, and the bound on its rounding. See
  // Capabilities::is_confirmed().
  bool is_confirmed = true;
  // Its sums turned out to be rounded otherwise than an unconfirmed summation says, on all units alike.
  bool rounds_otherwise = false;
};

// The largest products' results. The rows are near 4,096, and such that the last wave of tiles leaves the
// fewest compute units idle.
inline constexpr std::uint32_t full_columns = 4096;
std::uint32_t full_rows(const opencl::Device& device);

// fp32, fp64 or int32 on the vector units, through the BLAS. Any device has it. With `matrix_units`, fp64
// takes the BLAS's matrix instructions where there are any.
std::unique_ptr<Load> vector_load(DeviceContext& device_context, NumberFormat format,
                                  bool matrix_units = false);

// The parameter `instruction`: "best", or the name of a path to the matrix units.
Parameter instruction_parameter();

// Tries a small product. Returns false only where the load is wrong on all units, and bit for bit the same
// when its tiles change units. That is no fault of the card. Any other wrong words are reported.
bool is_usable(CheckContext& context, Load& load);

// On the first path that the device offers, that builds, and that is usable. Null where there is none, except
// that a confirmed path that is not usable is returned, so that the burn fails.
std::unique_ptr<Load> matrix_load(CheckContext& context, NumberFormat format);

}  // namespace gpuvet::burn
