// Loads on the matrix units, and the choice of a path to them.
#include <fmt/format.h>

#include "analysis/causes.hpp"
#include "blas/tile_log.hpp"
#include "checks/burn/product.hpp"
#include "harness/wrong_product.hpp"

namespace gpuvet::burn {
namespace {

using blas::MatrixPath;

// The driver would not start a matrix kernel at all, as for want of registers.
struct LaunchRefused : cl::Error {
  explicit LaunchRefused(const cl::Error& error) : cl::Error(error) {}
};

class MatrixLoad : public Load {
 public:
  MatrixLoad(DeviceContext& device_context, NumberFormat numbers, const MatrixPath& path)
      : Load(numbers, path.source.name, true),
        device_context_(device_context),
        tile_columns_(path.tile_columns),
        summation_(path.summation(device_context.device().capabilities(), numbers)),
        kernel_(
            device_context.device().build(path.source_for(device_context.device().capabilities(), numbers)),
            fmt::format("multiply_{}", traits_of(numbers).name).c_str()) {
    is_confirmed = device_context.device().capabilities().is_confirmed();
  }

  // Long sums keep the share of time that goes to verifying small.
  [[nodiscard]] std::vector<ProductSize> sizes() const override {
    const auto terms = [&](std::uint32_t bytes) {
      return static_cast<std::uint32_t>(bytes / operand_bytes(format));
    };
    std::vector<ProductSize> all{
        {256, 256, terms(1024)}, {1024, 1024, terms(1024)}, {2048, 2048, terms(1024)}};
    // Longer sums of fp8 would not be exact.
    for (std::uint32_t bytes = 1024; bytes <= (format == NumberFormat::fp8 ? 32768 : 65536); bytes *= 2)
      all.push_back({full_rows(device_context_.device()), full_columns, terms(bytes)});
    return all;
  }

  [[nodiscard]] std::optional<blas::Summation> summation(const ProductSize& /*size*/) const override {
    return summation_;
  }

  void enqueue(const ProductSize& size, const Operands& operands, const memory::Span& result,
               std::uint32_t shift) override {
    const std::array tiles{size.rows / MatrixPath::tile_rows, size.columns / tile_columns_};
    const cl_uint count = tiles[0] * tiles[1];
    const blas::TileLog::Place log = device_context_.tiles().add(
        {{result.buffer(), static_cast<std::int64_t>(result.offset / 4), size.columns, 1},
         4,
         size.rows,
         size.columns,
         MatrixPath::tile_rows,
         tile_columns_});
    opencl::set_arguments(kernel_, result.buffer, cl_ulong{result.offset / 4}, operands.left, operands.right,
                          tiles,
                          static_cast<cl_uint>(size.depth * operand_bytes(format) / MatrixPath::slab_bytes),
                          shift % count, log.buffer, log.first);
    device_context_.tracker().issue(kernel_, count);
    try {
      device_context_.device().queue().enqueueNDRangeKernel(
          kernel_, cl::NullRange, count * MatrixPath::group_size, MatrixPath::group_size);
    } catch (const cl::Error& error) {
      if (has_run_) throw;
      throw LaunchRefused(error);
    }
    has_run_ = true;
  }

 private:
  DeviceContext& device_context_;
  std::uint32_t tile_columns_;
  std::optional<blas::Summation> summation_;
  cl::Kernel kernel_;
  bool has_run_ = false;
};

// This product has a tile for every unit or nearly, and a sixteenth of its rows is a band of whole tiles.
bool is_wrong_alike_on_all_units(CheckContext& context, Load& load) {
  const Reference large({load.format, load.sizes().at(2), true, context.seed()});
  VerifiedProduct product(context, load, large.inputs.size);
  product.fill(large.inputs);
  product.compute(0);
  const std::set<std::size_t> rows = product.wrong_rows(large);
  if (!reaches_every_band(rows, large.inputs.size.rows)) return false;
  const bool only_checksums_are_wrong = product.wrong_elements(large.inputs, *rows.begin()).empty();
  return !only_checksums_are_wrong && product.compare_units_on(large.inputs, true) != Agreement::none;
}

// Says in a note what became of a path that no card like this has confirmed.
bool is_usable_unconfirmed(CheckContext& context, Load& load) {
  std::string trouble = "its known answers were wrong on all units alike, which may be gpuvet's own mistake";
  try {
    if (is_usable(context, load)) {
      context.note(fmt::format("gpuvet's makers have not run {} on a card like this{}.", load.kernel,
                               context.failed() ? "" : "; it gave the known answers"));
      return true;
    }
  } catch (const LaunchRefused& error) {
    context.tracker().abandon();
    trouble = opencl::describe(error);
  }
  context.note(
      fmt::format("{} was not exercised in {}: {}.", load.kernel, traits_of(load.format).name, trouble));
  return false;
}

}  // namespace

std::uint32_t full_rows(const opencl::Device& device) {
  const std::uint64_t units = std::max(device.info().compute_units, 1U);
  const auto idle = [&](std::uint64_t bands) {
    return round_up(bands * full_columns / 256, units) - bands * full_columns / 256;
  };
  std::uint32_t best = 32;
  for (std::uint32_t bands = 24; bands <= 40; ++bands) {
    if (idle(bands) < idle(best)) best = bands;
  }
  return best * MatrixPath::tile_rows;
}

bool is_usable(CheckContext& context, Load& load) {
  const Reference small({load.format, load.sizes().front(), true, context.seed()});
  VerifiedProduct probe(context, load, small.inputs.size);
  probe.fill(small.inputs);
  probe.compute(0);
  const std::set<std::size_t> rows = probe.wrong_rows(small);
  if (rows.empty()) return true;

  // A mistake of gpuvet's own would spoil the same rows of both bands of tiles. Anything else counts at once.
  const memory::Mismatches first = probe.wrong_checksum(small, *rows.begin());
  const bool tiles_differ =
      std::ranges::any_of(rows, [&](std::size_t row) { return !rows.contains(row ^ MatrixPath::tile_rows); });
  if (load.is_confirmed || tiles_differ) context.saw(first.tally, first.faults);
  const bool repeats = probe.compare_units_on(small.inputs, /*is_widespread=*/false) != Agreement::none;
  if (repeats && is_wrong_alike_on_all_units(context, load)) {
    context.saw({}, {});
    return false;
  }
  context.saw(first.tally, first.faults);
  context.units().add_wrong_result(Agreement::none);
  // The probe now holds its second result, which may be right.
  if (probe.verify(small)) context.found(first.tally, first.faults);
  return true;
}

Parameter instruction_parameter() {
  std::vector<std::string> names{"best"};
  for (const MatrixPath& path : blas::matrix_paths()) names.push_back(path.source.name);
  return Parameter::choice("instruction", "the way to the matrix units", names);
}

std::unique_ptr<Load> matrix_load(CheckContext& context, NumberFormat format) {
  const std::size_t wanted = context.choice_index("instruction");  // 0 is the best
  std::unique_ptr<Load> unusable;
  for (const MatrixPath& path : blas::matrix_paths()) {
    if (!path.is_offered(context.device().capabilities(), format) ||
        (wanted > 0 && &path != &blas::matrix_paths()[wanted - 1]))
      continue;
    try {
      auto load = std::make_unique<MatrixLoad>(context.device_context(), format, path);
      if (unusable) {
        context.device_context().emit(event::Found{make_finding(
            cause::path_unusable, fmt::format("{} gave wrong answers on all units, so {} was used.",
                                              unusable->kernel, path.source.name))});
      }
      if (!load->is_confirmed && !is_usable_unconfirmed(context, *load)) continue;
      if (load->is_confirmed && !is_usable(context, *load)) {
        unusable = std::move(load);
        continue;
      }
      context.metrics().used_matrix_units = 1;
      if (context.device().capabilities().has_tensor_memory())
        context.note("This burn stays below the card's top rate, which only gpuvet.torch reaches.");
      return load;
    } catch (const opencl::BuildFailed&) {
      context.note(fmt::format("The driver does not build {}.", path.source.name));
    }
  }
  return unusable;
}

}  // namespace gpuvet::burn
