#include "blas/matrix_units.hpp"

#include <fmt/format.h>

#include <cctype>

#include "blas/blocks.cl.hpp"
#include "blas/mfma.cl.hpp"
#include "blas/mma.cl.hpp"
#include "blas/tiles.cl.hpp"
#include "blas/turing.cl.hpp"
#include "blas/wgmma.cl.hpp"
#include "blas/wmma.cl.hpp"
#include "blas/xmx.cl.hpp"
#include "device/opencl/launch_tracker.hpp"

namespace gpuvet::blas {
namespace {

std::string with_tiles(std::string_view text, std::string_view more = "") {
  return opencl::LaunchTracker::with_receipts(fmt::format("{}{}{}", embedded::tiles_cl, text, more));
}

std::string in_capitals(std::string_view word) {
  std::string text(word);
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

}  // namespace

opencl::Source MatrixPath::source_for(const Capabilities& device, NumberFormat format) const {
  opencl::Source chosen = source;
  chosen.options += device.has_ptx() ? fmt::format(" -DSM_{}", device.sm)
                                     : " -D" + in_capitals(name_of(device.instruction_set));
  if (device.xmx_width() > 0) chosen.options += fmt::format(" -DSUB_GROUP={}", device.xmx_width());
  const std::string_view name = traits_of(format).name;
  if (!shares_program || format == NumberFormat::fp8) {
    chosen.options += fmt::format(" -DFORMAT={} -DKERNEL_NAME=multiply_{}", in_capitals(name), name);
  }
  return chosen;
}

std::optional<Summation> MatrixPath::summation(const Capabilities& device, NumberFormat format) const {
  if (is_integer(format) || instruction_bytes == nullptr) return std::nullopt;
  const std::uint32_t term_bytes = traits_of(format).bytes;
  const std::uint32_t terms = instruction_bytes(device, format) / term_bytes;
  MatrixInstruction instruction = instruction_for(format, terms);
  if (source.name == "wgmma") instruction.kind = MatrixInstruction::Kind::of_four_warps;
  const std::optional<SumRounding> rounding = SumRounding::of(device, instruction);
  if (!rounding) return std::nullopt;
  Summation summation{.rounding = *rounding, .is_confirmed = device.is_confirmed()};
  if (piece_of == nullptr) return summation;
  const std::uint32_t in_piece = 16 / term_bytes;
  const std::uint32_t share = terms / 4;
  summation.order.resize(slab_bytes / term_bytes);
  for (std::uint32_t turn = 0; turn < summation.order.size(); ++turn) {
    const std::uint32_t step = turn / (4 * in_piece);
    const std::uint32_t first = turn % (4 * in_piece) / terms * share;
    summation.order[turn] = piece_of(step, turn / share % 4) * in_piece + first + turn % share;
  }
  return summation;
}

const std::vector<MatrixPath>& matrix_paths() {
  using enum NumberFormat;
  using enum InstructionSet;
  static const std::vector<MatrixPath> paths{
      {.source = {.name = "wgmma",
                  .text = with_tiles(embedded::wgmma_cl),
                  .options = "-DHAS_PTX",
                  .binary_edits = opencl::own_target_edits(90)},
       .tile_columns = 256,
       .is_offered = [](const Capabilities& device, NumberFormat) { return device.sm == 90; },
       .shares_program = true,
       .instruction_bytes = [](const Capabilities&, NumberFormat) { return 32U; }},
      {.source = {"mma.sync", with_tiles(embedded::mma_cl), "-DHAS_PTX"},
       .tile_columns = 256,
       .is_offered = [](const Capabilities& device,
                        NumberFormat format) { return device.sm >= (format == fp8 ? 89 : 80); },
       .shares_program = true,
       .instruction_bytes = [](const Capabilities&, NumberFormat) { return 32U; }},
      {.source = {"mma.turing", with_tiles(embedded::turing_cl, embedded::blocks_cl), "-DHAS_PTX"},
       .is_offered =
           [](const Capabilities& device, NumberFormat format) {
             return device.sm >= 75 && (format == fp16 || format == int8);
           },
       .instruction_bytes = [](const Capabilities&, NumberFormat) { return 16U; },
       .piece_of = [](std::uint32_t step, std::uint32_t lane) { return 2 * lane + step; }},
      {.source = {"mfma", with_tiles(embedded::mfma_cl, embedded::blocks_cl)},
       .is_offered =
           [](const Capabilities& device, NumberFormat format) {
             if (device.instruction_set == cdna1 || device.instruction_set == cdna2)
               return format != tf32 && format != fp8;
             if (device.instruction_set == cdna4) return format != tf32;
             return device.instruction_set == cdna3;
           },
       .instruction_bytes =
           [](const Capabilities& device, NumberFormat format) {
             return device.instruction_set == cdna1 && format == bf16 ? 16U : 32U;
           },
       .piece_of = [](std::uint32_t step, std::uint32_t lane) { return 4 * step + lane; }},
      {.source = {"wmma", with_tiles(embedded::wmma_cl, embedded::blocks_cl)},
       .is_offered =
           [](const Capabilities& device, NumberFormat format) {
             if (device.instruction_set == rdna3) return format != tf32 && format != fp8;
             return device.instruction_set == rdna4 && format != tf32;
           }},
      {.source = {"xmx", with_tiles(embedded::xmx_cl, embedded::blocks_cl)},
       .is_offered = [](const Capabilities& device, NumberFormat format) {
         return device.xmx_width() > 0 && format != tf32 && format != fp8;
       }}};
  return paths;
}

}  // namespace gpuvet::blas
