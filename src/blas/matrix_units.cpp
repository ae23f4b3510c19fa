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

const std::vector<MatrixPath>& matrix_paths() {
  using enum NumberFormat;
  using enum InstructionSet;
  static const std::vector<MatrixPath> paths{
      {.source = {.name = "wgmma",
                  .text = with_tiles(embedded::wgmma_cl),
                  .options = "-DHAS_PTX",
                  .binary_edits = {{".target sm_90", ".target sm_90a"}, {"//sm_90a ", ""}}},
       .tile_columns = 256,
       .is_offered = [](const Capabilities& device, NumberFormat) { return device.sm == 90; },
       .shares_program = true},
      {.source = {"mma.sync", with_tiles(embedded::mma_cl), "-DHAS_PTX"},
       .tile_columns = 256,
       .is_offered = [](const Capabilities& device,
                        NumberFormat format) { return device.sm >= (format == fp8 ? 89 : 80); },
       .shares_program = true},
      {.source = {"mma.turing", with_tiles(embedded::turing_cl, embedded::blocks_cl), "-DHAS_PTX"},
       .is_offered =
           [](const Capabilities& device, NumberFormat format) {
             return device.sm >= 75 && (format == fp16 || format == int8);
           }},
      {.source = {"mfma", with_tiles(embedded::mfma_cl, embedded::blocks_cl)},
       .is_offered =
           [](const Capabilities& device, NumberFormat format) {
             if (device.instruction_set == cdna1 || device.instruction_set == cdna2)
               return format != tf32 && format != fp8;
             if (device.instruction_set == cdna4) return format != tf32;
             return device.instruction_set == cdna3;
           }},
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
